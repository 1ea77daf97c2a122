"""Mel spectra and cepstra."""

import numpy as np

from live_aib.kernels.jit import Complexes, Floats
from live_aib.kernels.spectra import FREQUENCIES

MELS = 64
CEPSTRA = 19
EMPTY = 1e-3  # a higher band with less than this share of the power near 3 kHz was not recorded


def mel_filters(frequencies: Floats, count: int, low: float, high: float) -> Floats:
    """Triangles (len(frequencies), count), evenly spaced in mel between `low` and `high` Hz."""
    mels = np.log1p(frequencies / 700)[:, None]
    edges, step = np.linspace(np.log1p(low / 700), np.log1p(high / 700), count + 2, retstep=True)
    return np.maximum(0, 1 - np.abs(mels - edges[1:-1]) / step).astype(np.float32)


_FILTERS = mel_filters(FREQUENCIES, MELS, 60, 7600)
_NARROW = 48  # the bands below 3.7 kHz
_FADE = np.exp(-0.1 * np.arange(1, 1 + MELS - _NARROW, dtype=np.float32))
_COSINES = np.cos(np.pi / MELS * np.outer(np.arange(MELS) + 0.5, np.arange(1, CEPSTRA + 1)))
_DCT = (np.sqrt(2 / MELS) * _COSINES).astype(np.float32)


def log_mel(spectra: Complexes) -> Floats:
    """Log power (frames, MELS) of `spectra` (frames, BINS)."""
    power = (spectra.real**2 + spectra.imag**2) @ _FILTERS
    # Above a telephone's bandwidth, emptiness would make all voices alike; a gentle fade does not.
    edge = np.exp(np.log(power[:, _NARROW - 6 : _NARROW] + 1e-30).mean(axis=1, keepdims=True))
    empty = power[:, _NARROW:] < EMPTY * edge
    empty[:, :-2] |= empty[:, 2:].copy()  # the slope into emptiness too
    np.copyto(power[:, _NARROW:], _FADE * edge, where=empty)
    # A floor relative to the frame keeps empty bands finite without making the result depend on the gain.
    floored: Floats = np.log(power + 1e-6 * power.mean(axis=1, keepdims=True) + 1e-20)
    return floored


def mfcc(mel: Floats) -> Floats:
    """Cepstra 1 to 19 (frames, CEPSTRA) of `mel` (frames, MELS). Without the zeroth, loudness does not matter."""
    cepstra: Floats = mel @ _DCT
    return cepstra
