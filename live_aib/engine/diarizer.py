"""The engine's face: blocks of audio in, events out."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from live_aib.engine.clustering.judge import Judge
from live_aib.engine.describing.optional_views import OptionalViews
from live_aib.engine.hearing.channel_guard import ChannelGuard
from live_aib.engine.hearing.front_end import FrontEnd, Heard
from live_aib.engine.hearing.strides import Strides, as_samples
from live_aib.engine.labelling.activity import Activity
from live_aib.engine.rolling import Rolling
from live_aib.engine.segmentation.segmenter import LONG_WINDOW, Segmenter
from live_aib.engine.ticks import TICK, TICK_RATE
from live_aib.engine.tracker import Tracker, stride_ticks
from live_aib.engine.warm_up import compile_kernels
from live_aib.errors import LiveAibError
from live_aib.events import Channel, Event, Gap
from live_aib.kernels.jit import Floats
from live_aib.kernels.one_thread import one_thread
from live_aib.kernels.spectra import RATE
from live_aib.settings.config import engine_settings
from live_aib.settings.engine import EngineSettings
from live_aib.settings.input import MAX_CHANNELS, MAX_RATE, MIN_RATE

FILE_LATENCY = 6.0  # seconds; what a finished recording is allowed, for longer strides

_PIECE = TICK_RATE // 2 * TICK  # samples that the guard judges at once; their spectra also fit the processor's cache


class Diarizer:
    """Tells who speaks when in a stream. Its events depend only on the audio and the settings.

    Keywords are the settings in the `[engine]` table of config.toml, such as `latency=2` or `speakers="2-6"`.
    """

    def __init__(self, channels: int, rate: int = RATE, settings: EngineSettings | None = None, **changes: Any) -> None:
        self.channels = _whole(channels, "channels", 1, MAX_CHANNELS)
        self.rate = _whole(rate, "rate", MIN_RATE, MAX_RATE)
        self.settings = settings = engine_settings(settings or EngineSettings(), changes)
        if settings.geometry and len(settings.geometry) != channels:
            raise LiveAibError(f"geometry has {len(settings.geometry)} positions, but {channels} channels are heard")
        self._strides = self._new_strides()
        self._earlier_samples = 0  # before the present stretch, lost ones included
        self._flushed = False
        self._guard, self._front_end = ChannelGuard(self.channels), FrontEnd(self.channels)
        self._gains: Floats = np.ones(self.channels, np.float32)
        self._unjudged: list[Floats] = []
        self._beam = Rolling()
        segmenter = Segmenter(self._beam, settings.model_dir)
        self._tracker = Tracker(settings, segmenter, OptionalViews(settings, self._beam), Judge(), Activity())

    @property
    def seconds(self) -> float:
        """The session's clock: all audio so far, and all gaps."""
        return (self._earlier_samples + self._strides.samples) / self.rate

    @property
    def stage_seconds(self) -> dict[str, float]:
        """Computing time so far, by stage."""
        return self._tracker.stopwatch.seconds

    @property
    def samples_until_stride(self) -> int:
        """A `push` of fewer samples only copies them."""
        return self._strides.missing

    def push(self, block: ArrayLike) -> list[Event]:
        """Hear `block` (samples, channels), of any length. A block that is refused changes nothing."""
        self._refuse_once_flushed()
        return [event for audio in self._strides.add(as_samples(block, self.channels)) for event in self._step(audio)]

    def skip(self, samples: int, reason: str = "lost") -> list[Event]:
        """Report that this many samples never arrived, so that later times stay true."""
        self._refuse_once_flushed()
        if not (samples := _whole(samples, "samples", 0, 2**53)):
            return []
        start, events = self.seconds, self._close(final=False)
        self._earlier_samples += self._strides.samples + samples
        self._strides = self._new_strides()
        self._tracker.clock.interrupt(self._tracker.ticks.end, start, self.seconds)
        return [*events, Gap(at=self.seconds, start=start, end=self.seconds, reason=reason)]

    def flush(self) -> list[Event]:
        """End the session: label the last words, and re-cluster once more with all that is known."""
        events = [] if self._flushed else self._close(final=True)
        self._flushed = True
        return events

    def _close(self, final: bool) -> list[Event]:
        self._tracker.clock.stop(self.seconds)
        return self._step(self._strides.finish(), closing=True, final=final)

    @one_thread()
    def _step(self, audio: Floats, closing: bool = False, final: bool = False) -> list[Event]:
        verdicts, heard = list(self._guard.verdicts), []
        for piece in np.array_split(audio.reshape(-1, TICK, self.channels), max(1, round(len(audio) / _PIECE))):
            if len(piece):
                heard.append(self._hear(piece.reshape(-1, self.channels)))
        if heard:
            self._tracker.hear(Heard.joined(heard))
        changes = [
            Channel(at=self.seconds, channel=channel, verdict=verdict)
            for channel, verdict in enumerate(self._guard.verdicts)
            if verdict != verdicts[channel]
        ]
        return [*changes, *self._tracker.step(self.seconds, closing, final)]

    def _hear(self, piece: Floats) -> Heard:
        with self._tracker.stopwatch("channels"):
            self._unjudged.append(piece.copy())
            if sum(map(len, self._unjudged)) >= _PIECE - TICK:
                self._gains, self._unjudged = self._guard.inspect(np.concatenate(self._unjudged)), []
        with self._tracker.stopwatch("beamforming"):
            heard = self._front_end.process(piece, self._gains)
            self._beam.append(samples=heard.beam.reshape(-1, TICK))
            self._beam.forget_before(self._beam.end - LONG_WINDOW - TICK_RATE)
        return heard

    def _new_strides(self) -> Strides:
        return Strides(self.channels, self.rate, stride_ticks(self.settings.latency))

    def _refuse_once_flushed(self) -> None:
        if self._flushed:
            raise LiveAibError("this session has been flushed; make a new Diarizer for more audio")


def warm_up(settings: EngineSettings) -> None:
    """Fetch the models and compile the kernels now, so that neither costs any captured audio."""
    diarizer = Diarizer(2, RATE, settings, geometry=())
    diarizer.push(np.random.default_rng(0).normal(0, 0.1, (RATE // 2, 2)))
    diarizer.flush()
    compile_kernels()


def _whole(value: object, name: str, least: int, most: int) -> int:
    if not isinstance(value, Real) or not least <= float(value) <= most or not float(value).is_integer():
        raise LiveAibError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
    return int(float(value))
