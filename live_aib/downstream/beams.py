"""Each turn's sound, with the array steered at its speaker. One pass, in memory that does not grow."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from live_aib.audio.source import Block
from live_aib.engine.hearing.channel_guard import ChannelGuard
from live_aib.events import Turn
from live_aib.kernels.delays import cross_spectra, delay_and_sum, onset_weights, peak_delays
from live_aib.kernels.jit import Complexes, Floats
from live_aib.kernels.spectra import BINS, FRAME_RATE, HOP, RATE, overlap_add, stft

_WINDOW_SAMPLES = 5 * RATE  # the steering holds for this long
_GUARD_SAMPLES = RATE // 2
_MEMORY_FRAMES = 5 * FRAME_RATE  # of a speaker's solo speech, after which an earlier position fades
_OVERLAP_WEIGHT = 0.01  # speech in overlap steers only where there is nothing better


def sample_span(turn: Turn) -> tuple[int, int]:
    return round(turn.start * RATE), round(turn.end * RATE)


def beamform(blocks: Iterable[Block], channels: int, turns: Sequence[Turn]) -> Iterator[tuple[Turn, int, Floats]]:
    """Pieces (turn, first sample, sound) of `turns`, given in order of start, from a recording's blocks at RATE."""
    waiting = deque(turns)
    present: list[Turn] = []
    guard, steering = ChannelGuard(channels), _Steering()
    for first, samples in _windows(blocks, channels):
        last = first + len(samples) - 2 * HOP
        present = [turn for turn in present if sample_span(turn)[1] > first]
        while waiting and sample_span(waiting[0])[0] < last:
            present.append(waiting.popleft())
        if not present and not waiting:
            return
        if not present:
            continue
        for offset in range(HOP, len(samples) - HOP, _GUARD_SAMPLES):
            gains = guard.inspect(samples[offset:-HOP][:_GUARD_SAMPLES])
        centres = np.arange(first, last + 1, HOP)
        active = {turn.speaker: np.zeros(len(centres), bool) for turn in present}
        for turn in present:
            start, end = sample_span(turn)
            active[turn.speaker] |= (centres >= start) & (centres < end)
        beams = steering.beams(stft(samples * gains), np.flatnonzero(gains), active)
        for turn in present:
            start, end = np.clip(sample_span(turn), first, last)
            if end > start:
                yield turn, int(start), beams[turn.speaker][start - first : end - first]


class _Steering:
    """Each speaker's delays, from their recent speech, so that the beam follows somebody who moves."""

    def __init__(self) -> None:
        self._cross: dict[tuple[str, int], Complexes] = {}  # by speaker and reference microphone
        self._onset_memory = np.zeros((3, BINS), np.float32)

    def beams(
        self, spectra: Complexes, sound: NDArray[np.intp], active: dict[str, NDArray[np.bool_]]
    ) -> dict[str, Floats]:
        """A signal for each speaker from `spectra` (frames, channels, BINS), of which the channels `sound` count."""
        channels, reference = spectra.shape[1], int(sound[0]) if len(sound) else 0
        spectra[..., :2] = 0  # an offset in the recording would click at each turn's edges
        pairs = np.array([(channel, reference) for channel in range(channels)], np.int64)
        weights, _ = onset_weights(np.abs(spectra[:, reference]) ** 2, self._onset_memory)
        alone = sum(active.values(), np.zeros(len(spectra), int)) == 1
        beams = {}
        for speaker, frames in active.items():
            key = speaker, reference
            cross = self._cross.get(key, np.zeros(1, np.complex64)) * np.exp(-(frames & alone).sum() / _MEMORY_FRAMES)
            own = weights * np.where(alone, frames, _OVERLAP_WEIGHT * frames)[:, None]
            self._cross[key] = cross + cross_spectra(spectra, own, pairs, len(spectra))
            beam = delay_and_sum(spectra, peak_delays(self._cross[key]), np.full(channels, 1 / max(1, len(sound))))
            beams[speaker] = overlap_add(beam, np.zeros(HOP, np.float32))[0][HOP:]
        return beams


def _windows(blocks: Iterable[Block], channels: int) -> Iterator[tuple[int, Block]]:
    """Consecutive windows (first sample, samples) of whole frames, each with HOP more samples on both sides."""
    held, count, first = [np.zeros((HOP, channels), np.float32)], HOP, 0
    for block in blocks:
        held.append(block)
        count += len(block)
        while count >= _WINDOW_SAMPLES + 2 * HOP:
            joined = np.concatenate(held)
            yield first, joined[: _WINDOW_SAMPLES + 2 * HOP]
            held, count, first = [joined[_WINDOW_SAMPLES:]], count - _WINDOW_SAMPLES, first + _WINDOW_SAMPLES
    if count > HOP:
        yield first, np.concatenate([*held, np.zeros((HOP + -count % HOP, channels), np.float32)])
