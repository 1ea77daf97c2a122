"""From the microphones' samples to one beam, its mel spectra, and the delay pattern of every tick."""

from dataclasses import dataclass

import numpy as np

from live_aib.engine.ticks import TICK_FRAMES
from live_aib.kernels import delays
from live_aib.kernels.features import EMPTY, log_mel
from live_aib.kernels.jit import Booleans, Floats, Integers
from live_aib.kernels.spectra import BINS, HOP, overlap_add, stft

PATTERN_SCALE = 127  # patterns are kept for minutes, so as bytes

_RANGE_EDGES = np.array([100, 500, 1000, 2000, 3500, 5500, 7600])  # Hz
RANGES = len(_RANGE_EDGES) - 1
_IN_RANGE = np.digitize(delays.BAND_FREQUENCIES, _RANGE_EDGES)[:, None] == 1 + np.arange(RANGES)
BAND_RANGES = (_IN_RANGE / _IN_RANGE.sum(axis=0)).astype(np.float32)  # (BANDS, RANGES); takes the mean over each range
_BIN_RANGES = np.repeat(BAND_RANGES, delays.BAND_BINS, axis=0) / delays.BAND_BINS
_HIGH = BINS * 7 // 16  # the bin at 3.5 kHz
_AUDIBLE = 0.45  # bels
_STEERING_MEMORY = 0.8  # for each tick


@dataclass(frozen=True)
class Heard:
    """Some whole ticks of audio, as the rest of the engine needs them."""

    beam: Floats  # (ticks * TICK,), HOP samples late
    mel: Floats  # (ticks * TICK_FRAMES, MELS)
    patterns: Integers  # (ticks, 2 * pairs, BANDS): the pairs' cross-spectra, real parts and then imaginary ones
    live_pairs: Booleans  # (ticks, pairs): both microphones were in use
    onsets: Floats  # (ticks, RANGES): the share of new sound, which is what a pattern would reach in free field
    levels: Floats  # (ticks, RANGES): power at the microphones, in bels
    floors: Floats  # (ticks, RANGES): the same for the steady noise

    @classmethod
    def joined(cls, parts: list["Heard"]) -> "Heard":
        """Consecutive `parts` as one."""
        return cls(*(np.concatenate(column) for column in zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def audible(self) -> Booleans:
        """The ticks (ticks,) that hold more than steady noise. The networks need not hear the others."""
        above: Booleans = (self.levels - self.floors).max(axis=1) > _AUDIBLE
        return above


class FrontEnd:
    """One STFT for each channel feeds GCC-PHAT, delay-and-sum and the features."""

    def __init__(self, channels: int) -> None:
        self.pairs = delays.microphone_pairs(channels)
        self._last_hop: Floats | None = None
        self._tail: Floats = np.zeros(HOP, np.float32)
        self._onset_memory = np.zeros((3, BINS), np.float32)
        self._steering = np.zeros((channels, delays.BANDS), np.complex64)

    def process(self, block: Floats, gains: Floats) -> Heard:
        """Hear `block` (ticks * TICK, channels). A channel's gain is 0 to leave it out and negative to invert it."""
        before = np.repeat(block[:1], HOP, axis=0) if self._last_hop is None else self._last_hop
        self._last_hop = block[-HOP:].copy()
        spectra = stft(np.concatenate([before, block]))
        spectra[..., :2] = 0  # all of a constant offset lies here
        parts = spectra.view(np.float32)
        parts *= gains[:, None]

        power = np.einsum("fcb,fcb->fb", parts, parts)
        power = power[:, ::2] + power[:, 1::2]
        # Bins that were not recorded tell no delays, and must not pull the levels down.
        edge = power[:, _HIGH * 3 // 4 : _HIGH].mean(axis=1, keepdims=True)
        empty = power[:, _HIGH:] < EMPTY * edge
        np.copyto(power[:, _HIGH:], 0.3 * edge, where=empty)
        weights, floors = delays.onset_weights(power, self._onset_memory)
        weights[:, _HIGH:][empty] = 0
        channels, reference = np.arange(len(gains)), np.argmax(gains != 0)
        to_reference = np.stack([channels, np.full_like(channels, reference)], axis=1)
        cross = delays.cross_spectra(spectra, weights, np.concatenate([to_reference, self.pairs]), TICK_FRAMES)
        steering, cross = cross[:, : len(gains)], cross[:, len(gains) :]
        for tick in steering:
            tick += _STEERING_MEMORY * self._steering
            self._steering = tick

        shares = np.full(len(gains), 1 / max(1, int(np.count_nonzero(gains))))
        beam = delays.delay_and_sum(spectra, delays.peak_delays(steering), shares)
        signal, self._tail = overlap_add(beam, self._tail)
        patterns = np.rint(PATTERN_SCALE * np.concatenate([cross.real, cross.imag], axis=1)).astype(np.int8)
        onsets, power, floors = (_by_tick_and_range(values) for values in (weights, power, floors))
        live_pairs = np.tile(gains[self.pairs].all(axis=1), (len(patterns), 1))
        return Heard(signal, log_mel(beam), patterns, live_pairs, onsets, np.log10(power + 1e-30), np.log10(floors))


def _by_tick_and_range(values: Floats) -> Floats:
    by_tick = values[:, :-1].reshape(-1, TICK_FRAMES, BINS - 1).mean(axis=1)
    means: Floats = by_tick @ _BIN_RANGES
    return means
