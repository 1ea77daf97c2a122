"""The machine's inputs, through sounddevice and PortAudio."""

import atexit
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from live_aib.audio.arrays import known_array
from live_aib.audio.source import BLOCK_SECONDS
from live_aib.errors import LiveAibError

_BUFFER_SECONDS = 0.15  # the callback may be this late without an overflow; with more, ALSA sends blocks in pairs


@dataclass(frozen=True)
class Device:
    number: int
    name: str
    system: str  # ALSA, Core Audio, WASAPI...
    channels: int
    rate: int  # its own
    is_default: bool

    @property
    def is_virtual(self) -> bool:
        """ALSA's `default`, `pulse` and the like claim dozens of channels, and make up those that they lack."""
        return self.system == "ALSA" and self.channels >= 32 and "(hw:" not in self.name

    @property
    def identity(self) -> tuple[str, str]:
        """What stays the same when it is plugged in again: ALSA's card number does not."""
        return self.system, re.sub(r"\(hw:\d+,", "(hw:", self.name)


def input_devices() -> list[Device]:
    """The inputs that are there now. No stream may be open."""
    library = _library()
    with _explaining("cannot list the inputs"):
        # PortAudio makes its list once, and sounddevice has no public way to renew it.
        if library._initialized:
            library._terminate()
        library._initialize()
        systems, default = library.query_hostapis(), library.default.device[0]
        return [
            Device(
                number=found["index"],
                name=found["name"],
                system=systems[found["hostapi"]]["name"],
                channels=found["max_input_channels"],
                rate=round(found["default_samplerate"]),
                is_default=found["index"] == default,
            )
            for found in library.query_devices()
            if found["max_input_channels"]
        ]


def choose_device(devices: Sequence[Device], wanted: str) -> Device:
    """The one with that number, name or part of a name; without any, a known array or else the default input."""
    if not devices:
        raise LiveAibError("there is no audio input: plug one in, and check that this user may open it")
    if not wanted:
        arrays = [device for device in devices if known_array(device.name)]
        return max(arrays, key=lambda d: d.channels) if arrays else max(devices, key=lambda d: d.is_default)
    found = (
        [device for device in devices if wanted in (device.name, str(device.number))]
        if wanted.isdecimal() or any(device.name == wanted for device in devices)
        else [device for device in devices if wanted.casefold() in device.name.casefold()]
    )
    if not found:
        raise LiveAibError(f"no input matches {wanted!r}, or another program holds it: see `live-aib devices`")
    if len({device.system for device in found}) < len(found):  # Windows lists each device once for each system
        names = ", ".join(f"{device.number} ({device.name})" for device in found)
        raise LiveAibError(f"several inputs match {wanted!r}: give --device one number of {names}")
    return max(found, key=lambda device: device.channels)


class Stream:
    """An open input. Once started, it calls `receive(float32 bytes, overflowed)` on PortAudio's thread."""

    def __init__(self, device: Device, channels: int, rate: int, receive: Callable[[bytes, bool], None]) -> None:
        self._failure = f"cannot open {device.name!r} with {channels} channels at {rate} Hz"
        with _explaining(self._failure):
            self._stream = _library().RawInputStream(
                device=device.number,
                channels=channels,
                samplerate=rate,
                dtype="float32",
                blocksize=round(BLOCK_SECONDS * rate),
                latency=_BUFFER_SECONDS,
                callback=lambda samples, _count, _time, status: receive(bytes(samples), status.input_overflow),
            )
        self.rate: int = round(self._stream.samplerate)  # a device may take the nearest that it has

    def start(self) -> None:
        with _explaining(self._failure):
            self._stream.start()

    def close(self) -> None:
        self._stream.close()


def abandon() -> None:
    """Let the process end although a call hangs in a frozen driver: sounddevice's clean-up would wait for it."""
    atexit.unregister(_library()._exit_handler)


def _library() -> Any:
    try:
        import sounddevice
    except OSError:
        raise LiveAibError(
            "listening needs the PortAudio library: install it, as with `sudo apt install libportaudio2`"
        ) from None
    except Exception as error:  # its own error class is out of reach when the import fails
        raise LiveAibError(f"PortAudio cannot start ({error}): check that the sound server runs") from None
    return sounddevice


@contextmanager
def _explaining(failure: str) -> Iterator[None]:
    """One line for the user, in place of the many that PortAudio and ALSA write to standard error."""
    library, standard_error, nowhere = _library(), os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    except library.PortAudioError as error:
        raise LiveAibError(f"{failure} ({error}): close programs that use it, or see `live-aib devices`") from None
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
        os.close(nowhere)
