"""Microphone arrays that are known by the name the system gives them."""

from dataclasses import dataclass

from live_aib.audio.source import Geometry


@dataclass(frozen=True)
class KnownArray:
    title: str
    system_name: str  # part of it, in lower case
    channels: int  # that it has when it gives its raw microphones
    raw: tuple[int, ...]
    positions: Geometry = ()  # of the raw channels; none where the driver does not keep their order
    raw_mode: str = "check its driver"  # what to do when it offers fewer channels

    def geometry(self, picked: tuple[int, ...]) -> Geometry:
        if not self.positions or not set(picked) <= set(self.raw):
            return ()
        return tuple(self.positions[self.raw.index(channel)] for channel in picked)


KNOWN_ARRAYS = (
    KnownArray(
        "ReSpeaker USB v2",
        "respeaker 4 mic array",
        channels=6,
        raw=(1, 2, 3, 4),
        positions=((-0.032, 0), (0, -0.032), (0.032, 0), (0, 0.032)),
        raw_mode="flash its 6-channel firmware",
    ),
    KnownArray(
        "ReSpeaker XVF3800",
        "xvf3800",
        channels=6,
        raw=(2, 3, 4, 5),
        positions=((0.033, -0.033), (0.033, 0.033), (-0.033, 0.033), (-0.033, -0.033)),
        raw_mode="flash its 6-channel firmware",
    ),
    KnownArray(
        "miniDSP UMA-8",
        "micarray raw",
        channels=8,
        raw=(0, 1, 2, 3, 4, 5, 6),
        positions=((0, 0), (0, 0.043), (0.037, 0.021), (0.037, -0.021), (0, -0.043), (-0.037, -0.021), (-0.037, 0.021)),
        raw_mode="flash its raw firmware",
    ),
    KnownArray(
        "PlayStation Eye",
        "usb camera-b4.09.24.1",
        channels=4,
        raw=(0, 1, 2, 3),
        positions=((-0.03, 0), (0.01, 0), (-0.01, 0), (0.03, 0)),
    ),
    KnownArray("ReSpeaker 4-mic HAT", "seeed-4mic-voicecard", channels=4, raw=(0, 1, 2, 3)),
    # Its two loopback channels move about, so all are heard and the channel guard finds them.
    KnownArray("ReSpeaker 6-mic HAT", "seeed-8mic-voicecard", channels=8, raw=(0, 1, 2, 3, 4, 5, 6, 7)),
)


def known_array(system_name: str) -> KnownArray | None:
    return next((array for array in KNOWN_ARRAYS if array.system_name in system_name.lower()), None)
