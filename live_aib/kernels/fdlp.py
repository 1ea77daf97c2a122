"""Frequency-domain linear prediction (FDLP): all-pole models of the temporal envelope in each band.

Linear prediction along time models a spectrum. Along the cosine transform of a second of sound it models, by the
same duality, the squared Hilbert envelope: the peaks are followed closely and the dips, where noise lies, loosely.
"""

import numpy as np
import scipy.fft

from live_aib.kernels.features import MELS, mel_filters, mfcc
from live_aib.kernels.jit import Floats, Integers, jit
from live_aib.kernels.spectra import FRAME_RATE, HOP, RATE

ORDER = 24  # poles for each band and second: room for a dozen peaks

_POINTS = 2  # at which an envelope is evaluated in each frame
_WINDOWS = np.ascontiguousarray(np.sqrt(mel_filters(np.arange(RATE) / 2, MELS, 60, 7600)).T)
_SUPPORTS = np.array([np.flatnonzero(window)[[0, -1]] for window in _WINDOWS])
_ANGLES = np.outer(np.arange(ORDER + 1), np.pi * (np.arange(FRAME_RATE * _POINTS) + 0.5) / (FRAME_RATE * _POINTS))
_COSINES, _SINES = np.cos(_ANGLES), np.sin(_ANGLES)


def fdlp(signal: Floats) -> Floats:
    """Cepstra 1 to 19 (len(signal) // HOP, CEPSTRA) of the envelopes of a 16 kHz `signal`."""
    return mfcc(np.log(envelopes(signal)).astype(np.float32))


def envelopes(signal: Floats) -> Floats:
    """Power (len(signal) // HOP, MELS) in each frame and mel band, as the all-pole models have it."""
    seconds = np.pad(signal, (0, -len(signal) % RATE), "reflect").reshape(-1, RATE)
    models = _all_pole_models(scipy.fft.dct(seconds, norm="ortho"), _WINDOWS, _SUPPORTS).reshape(-1, ORDER + 1)
    points = 1 / ((models @ _COSINES) ** 2 + (models @ _SINES) ** 2)
    frames = sum(points[:, offset::_POINTS] for offset in range(_POINTS)) / _POINTS
    return np.reshape(frames, (-1, MELS, FRAME_RATE)).transpose(0, 2, 1).reshape(-1, MELS)[: len(signal) // HOP]


@jit
def _all_pole_models(transforms: Floats, windows: Floats, supports: Integers) -> Floats:
    """Polynomials (seconds, MELS, ORDER + 1), scaled so that each envelope is one over their squared magnitude."""
    models, correlation = np.empty((len(transforms), MELS, ORDER + 1)), np.empty(ORDER + 1)
    for second, transform in enumerate(transforms):
        floor = 1e-9 * np.mean(transform**2) + 1e-20  # keeps empty bands finite at any gain
        for band, (first, last) in enumerate(supports):
            part = (transform[first : last + 1] * windows[band, first : last + 1]).astype(np.float64)
            for lag in range(ORDER + 1):
                later, total = part[lag:], 0.0
                for index in range(len(later)):
                    total += part[index] * later[index]
                correlation[lag] = total / RATE
            correlation[0] += 1e-6 * correlation[0] + floor
            _levinson(correlation, models[second, band])
    return models


@jit
def _levinson(correlation: Floats, model: Floats) -> None:
    """Fill `model` with the prediction-error filter for `correlation`, divided by the root of the error."""
    model[:], model[0], error = 0, 1, correlation[0]
    for order in range(1, len(model)):
        reflection = 0.0
        for index in range(order):
            reflection -= model[index] * correlation[order - index] / error
        for index in range(order // 2 + 1):
            low, high = model[index], model[order - index]
            model[index], model[order - index] = low + reflection * high, high + reflection * low
        error *= 1 - reflection**2
    model /= np.sqrt(error)
