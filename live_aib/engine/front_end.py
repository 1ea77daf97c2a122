"""From the microphones' samples to one beam, its mel spectra, and the delay pattern of every tick."""

from dataclasses import dataclass

import numpy as np

from live_aib.kernels import delays
from live_aib.kernels.features import log_mel
from live_aib.kernels.jit import Floats, Integers
from live_aib.kernels.spectra import BINS, HOP, RATE, overlap_add, stft

TICK_FRAMES = 5
TICK = TICK_FRAMES * HOP  # samples; the engine decides who speaks once a tick
TICK_RATE = RATE // TICK
PATTERN_SCALE = 127  # patterns are kept for minutes, so as bytes

_STEERING_MEMORY = 0.8  # for each tick


@dataclass(frozen=True)
class Heard:
    """Some whole ticks of audio, as the rest of the engine needs them."""

    beam: Floats  # (ticks * TICK,), HOP samples late
    mel: Floats  # (ticks * TICK_FRAMES, MELS)
    patterns: Integers  # (ticks, 2 * pairs, BANDS): the pairs' cross-spectra, real parts and then imaginary ones
    onsets: Floats  # (ticks, BANDS): the share of new sound, which is what a pattern would reach in free field


class FrontEnd:
    """One STFT for each channel feeds GCC-PHAT, delay-and-sum and the features."""

    def __init__(self, channels: int) -> None:
        self.pairs = delays.microphone_pairs(channels)
        self._last_hop: Floats | None = None
        self._tail: Floats = np.zeros(HOP, np.float32)
        self._envelope = np.zeros(BINS, np.float32)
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
        weights = delays.onset_weights(power[:, ::2] + power[:, 1::2], self._envelope)
        channels, reference = np.arange(len(gains)), np.argmax(gains != 0)
        to_reference = np.stack([channels, np.full_like(channels, reference)], axis=1)
        cross = delays.cross_spectra(spectra, weights, np.concatenate([to_reference, self.pairs]), TICK_FRAMES)
        steering, cross = cross[:, : len(gains)], cross[:, len(gains) :]
        for tick in steering:
            tick += _STEERING_MEMORY * self._steering
            self._steering = tick

        shares = np.full(len(gains), 1 / max(1, np.count_nonzero(gains)))
        beam = delays.delay_and_sum(spectra, delays.peak_delays(steering), shares)
        signal, self._tail = overlap_add(beam, self._tail)
        patterns = np.rint(PATTERN_SCALE * np.concatenate([cross.real, cross.imag], axis=1)).astype(np.int8)
        onsets = weights[:, :-1].reshape(-1, TICK_FRAMES, delays.BANDS, delays.BAND_BINS).mean(axis=1).mean(axis=2)
        return Heard(signal, log_mel(beam), patterns, onsets)
