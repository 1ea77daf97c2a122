"""Wiener filtering of each microphone, against noise that is steady for a few seconds."""

import numpy as np

from live_aib.kernels.jit import Complexes, Floats, jit
from live_aib.kernels.spectra import BINS

GAIN_FLOOR = 0.3  # deeper cuts leave musical noise, which the cepstra would take for a voice

_LULL = 5  # frames over which power is averaged before its minimum is taken
_LULL_BIAS = 3.0  # in five seconds of steady noise, the quietest lull has about this much less than the mean power
_MEMORY = 0.9  # of the decision-directed estimate of the signal-to-noise ratio


def wiener(spectra: Complexes) -> Complexes:
    """`spectra` (frames, channels, BINS) with the noise turned down. They should span about five seconds."""
    power = spectra.real**2 + spectra.imag**2
    lulls = power[: len(power) // _LULL * _LULL].reshape(-1, _LULL, *power.shape[1:]).mean(axis=1)
    filtered: Complexes = spectra * _gains(power, _LULL_BIAS * lulls.min(axis=0) + np.float32(1e-20))
    return filtered


@jit
def _gains(power: Floats, noise: Floats) -> Floats:
    gains, clean = np.empty_like(power), np.zeros_like(noise)
    one, memory = np.float32(1), np.float32(_MEMORY)
    for frame in range(len(power)):
        for channel in range(len(noise)):
            for index in range(BINS):
                heard = power[frame, channel, index] / noise[channel, index]
                ratio = memory * clean[channel, index] + (one - memory) * max(heard - one, np.float32(0))
                gain = max(ratio / (one + ratio), np.float32(GAIN_FLOOR))
                gains[frame, channel, index], clean[channel, index] = gain, gain * gain * heard
    return gains
