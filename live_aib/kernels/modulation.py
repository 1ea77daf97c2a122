"""Modulation-spectrum features: the slow part of each critical band's energy trajectory."""

import numpy as np
import scipy.fft
from scipy.ndimage import gaussian_filter1d

from live_aib.kernels.features import mel_filters
from live_aib.kernels.jit import Floats
from live_aib.kernels.spectra import FRAME_RATE, FREQUENCIES, HOP, stft

DIMENSIONS = 26
CUTOFF = 4.0  # Hz; modulations at the rate of syllables keep half their power

_FILTERS = mel_filters(FREQUENCIES, DIMENSIONS, 60, 7600)
_SPREAD = np.sqrt(np.log(2)) * FRAME_RATE / (2 * np.pi * CUTOFF)  # frames


def modulation_spectrum(signal: Floats) -> Floats:
    """Features (len(signal) // HOP, DIMENSIONS) of a 16 kHz `signal`: low-passed log energies, decorrelated by a DCT.

    The first is the loudness against that of the surrounding second or so, so that the gain does not matter.
    """
    energies = np.abs(stft(np.pad(signal, HOP // 2, "reflect")[:, None])[:, 0]) ** 2 @ _FILTERS
    trajectories = np.log(energies + 1e-6 * energies.mean(axis=1, keepdims=True) + 1e-20)
    features: Floats = scipy.fft.dct(gaussian_filter1d(trajectories, _SPREAD, axis=0), norm="ortho")
    features[:, 0] -= gaussian_filter1d(features[:, 0], FRAME_RATE / 2)
    return features
