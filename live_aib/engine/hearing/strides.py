"""Cuts the caller's blocks into strides at 16 kHz, in a way that does not depend on how long the blocks are."""

from collections.abc import Iterator

import numpy as np
import soxr
from numpy.typing import ArrayLike

from live_aib.engine.ticks import TICK, TICK_RATE
from live_aib.errors import LiveAibError
from live_aib.kernels.jit import Floats
from live_aib.kernels.spectra import RATE

_LOUDEST = 1e12  # beyond this, powers overflow 32 bits


def as_samples(block: ArrayLike, channels: int) -> Floats:
    """`block` as floats (samples, channels), integers scaled to ±1. Raises LiveAibError if it is no such audio."""
    samples = np.asarray(block)
    if samples.ndim == 1 and (channels == 1 or not len(samples)):
        samples = samples.reshape(-1, channels)
    if samples.ndim != 2 or samples.shape[1] != channels or samples.dtype.kind not in "fiu":
        given = f"{samples.dtype} of shape {samples.shape}"
        raise LiveAibError(f"a block must be numbers of shape (samples, {channels}), not {given}")
    if samples.dtype.kind != "f":
        half = 2.0 ** (8 * samples.itemsize - 1)
        return samples.astype(np.float32) / half - (samples.dtype.kind == "u")
    if samples.size and not -_LOUDEST < float(samples.min()) <= float(samples.max()) < _LOUDEST:
        raise LiveAibError("the block holds NaN or absurdly large samples; report lost audio with skip() instead")
    return samples


class Strides:
    """One unbroken stretch of audio. `samples` counts what has been added to it, at the caller's rate."""

    def __init__(self, channels: int, rate: int, ticks: int) -> None:
        self.samples = 0
        self._rate, self._ticks = rate, ticks
        self._resampler = soxr.ResampleStream(rate, RATE, channels) if rate != RATE else None
        self._buffer = np.empty((rate * ticks // TICK_RATE + 1, channels), np.float32)
        self._begun = self._strides = 0  # the first sample of the present stride, and its number
        self._spare: Floats = np.zeros((0, channels), np.float32)  # less than a tick

    @property
    def missing(self) -> int:
        """Samples that would complete the present stride."""
        return (self._strides + 1) * self._ticks * self._rate // TICK_RATE - self.samples

    def add(self, block: Floats) -> Iterator[Floats]:
        """The whole ticks (ticks * TICK, channels) of each stride that `block` completes, valid until the next."""
        while len(block):
            piece, block = block[: self.missing], block[self.missing :]
            self._buffer[self.samples - self._begun :][: len(piece)] = piece
            self.samples += len(piece)
            if not self.missing:
                audio = self._take(last=False)
                whole = len(audio) // TICK * TICK
                self._spare = audio[whole:].copy()
                yield audio[:whole]

    def finish(self) -> Floats:
        """All that is left, filled up to whole ticks with its mirror image: zeros would look like a dead array."""
        audio = self._take(last=True)
        return np.pad(audio, ((0, -len(audio) % TICK), (0, 0)), "symmetric") if len(audio) else audio

    def _take(self, last: bool) -> Floats:
        audio: Floats = self._buffer[: self.samples - self._begun]
        self._begun, self._strides = self.samples, self._strides + 1
        if self._resampler:
            audio = self._resampler.resample_chunk(audio, last)
        return np.concatenate([self._spare, audio]) if len(self._spare) else audio
