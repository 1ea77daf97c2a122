"""From microphones to one enhanced signal: a Wiener filter on each channel, then delay-and-sum."""

from collections.abc import Iterable, Iterator

import numpy as np
import soxr
from scipy.ndimage import uniform_filter1d

from live_aib.audio.pieces import in_pieces
from live_aib.engine.hearing.channel_guard import ChannelGuard
from live_aib.errors import LiveAibError
from live_aib.events import Channel, Event
from live_aib.kernels.delays import cross_spectra, delay_and_sum, onset_weights, peak_delays
from live_aib.kernels.jit import Complexes, Floats
from live_aib.kernels.spectra import BINS, HOP, RATE, overlap_add, stft
from live_aib.kernels.wiener import wiener
from live_aib.papers.steps import STEP_FRAMES, STEP_SAMPLES

MAX_HOURS = 10

_PIECE = 5 * RATE  # the Wiener filter takes noise to be steady for this long
_GUARD_BLOCK = RATE // 2
_DELAY_STEPS = 5  # each delay is measured over half a second


def check_duration(seconds: float) -> None:
    """Refuse a recording whose features would not fit in the memory of a laptop."""
    if seconds > MAX_HOURS * 3600:
        raise LiveAibError(
            f"the papers' methods take at most {MAX_HOURS} hours; cut the recording or use --method live"
        )


class Beamformer:
    """Streams a recording into its beam, and keeps what it learnt of the microphones on the way."""

    def __init__(self, channels: int, rate: int) -> None:
        self.seconds = 0.0  # heard so far
        self.channel_events: list[Event] = []
        self.delays: list[Floats] = []  # (steps, channels) for each piece, in samples; NaN for a channel left out
        self._channels, self._rate = channels, rate
        self._guard = ChannelGuard(channels)
        self._guarded_samples = 0
        self._onset_memory = np.zeros((3, BINS), np.float32)

    def beam(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        """The beam at 16 kHz, in whole steps, from `blocks` (samples, channels)."""
        history: Floats = np.zeros((HOP, self._channels), np.float32)
        tail: Floats = np.zeros(HOP, np.float32)
        late = HOP  # overlap-add runs this far behind its input
        for piece in in_pieces(self._resampled(blocks), _PIECE, shortest=_PIECE):
            gains = self._inspect(piece)
            piece = np.pad(piece, ((0, -len(piece) % STEP_SAMPLES), (0, 0)), "edge")
            spectra, history = stft(np.concatenate([history, piece])), piece[-HOP:]
            spectra[:, :, :2] = 0  # where an offset lies
            spectra = wiener(spectra * gains[: len(spectra), :, None])
            live = gains[: len(spectra) : STEP_FRAMES] != 0
            delays = self._measure_delays(spectra, reference=int(live.sum(axis=0).argmax()))
            self.delays.append(np.where(live, delays, np.nan).astype(np.float32))
            mean = np.full(self._channels, 1 / max(1, live.sum(axis=1).max()))
            signal, tail = overlap_add(delay_and_sum(spectra, delays, mean), tail)
            yield signal[late:]
            late = 0
        if not late:
            yield tail

    def _resampled(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        resampler, samples = soxr.ResampleStream(self._rate, RATE, self._channels), 0
        for block in blocks:
            if not np.isfinite(block).all():
                raise LiveAibError(f"the audio holds NaN or infinity after {self.seconds:.1f} s; export it again")
            samples += len(block)
            self.seconds = samples / self._rate
            check_duration(self.seconds)
            yield block if self._rate == RATE else resampler.resample_chunk(np.asarray(block, np.float32))
        yield resampler.resample_chunk(np.zeros((0, self._channels), np.float32), last=True)

    def _inspect(self, piece: Floats) -> Floats:
        """The guard's gains (frames, channels), for at least the frames of `piece`."""
        gains = []
        for first in range(0, len(piece), _GUARD_BLOCK):
            block, before = piece[first : first + _GUARD_BLOCK], list(self._guard.verdicts)
            gains.append(self._guard.inspect(block).copy())
            self._guarded_samples += len(block)
            self.channel_events += [
                Channel(at=min(self._guarded_samples / RATE, self.seconds), channel=channel, verdict=verdict)
                for channel, verdict in enumerate(self._guard.verdicts)
                if verdict != before[channel]
            ]
        return np.repeat(gains, _GUARD_BLOCK // HOP, axis=0)

    def _measure_delays(self, spectra: Complexes, reference: int) -> Floats:
        """By how many samples (steps, channels) each microphone hears the sound later than the `reference`."""
        delays = np.zeros((len(spectra) // STEP_FRAMES, self._channels))
        others = np.delete(np.arange(self._channels), reference)
        if len(others):
            weights, _ = onset_weights(np.abs(spectra[:, reference]) ** 2, self._onset_memory)
            cross = cross_spectra(
                spectra, weights, np.column_stack([others, np.full_like(others, reference)]), STEP_FRAMES
            )
            delays[:, others] = peak_delays(uniform_filter1d(cross, _DELAY_STEPS, axis=0, mode="constant"))
        return delays
