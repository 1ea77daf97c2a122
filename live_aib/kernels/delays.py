"""GCC-PHAT delays between microphones, and delay-and-sum beamforming. Nothing here needs the geometry."""

from itertools import combinations

import numpy as np
import scipy.fft

from live_aib.kernels.jit import Complexes, Floats, Integers, jit
from live_aib.kernels.spectra import BINS, FREQUENCIES, RATE, WINDOW

BAND_BINS = 4  # bands of 100 Hz keep delays up to 5 ms apart, which is 1.7 m between two microphones
BANDS = (BINS - 1) // BAND_BINS
BAND_FREQUENCIES = FREQUENCIES[:-1].reshape(BANDS, BAND_BINS).mean(axis=1)
MAX_DELAY = BANDS  # samples

_STEPS_PER_SAMPLE = 4
LAGS = np.fft.fftfreq(2 * MAX_DELAY * _STEPS_PER_SAMPLE, 1 / (2 * MAX_DELAY))
# The bands' centres lie above the multiples of 100 Hz that the inverse transform assumes.
_LAG_TWIST = np.exp(2j * np.pi * BAND_FREQUENCIES[0] * LAGS / RATE).astype(np.complex64)


def microphone_pairs(channels: int) -> Integers:
    """The pairs (pairs, 2) worth comparing: all on a small array, otherwise a number linear in `channels`."""
    if channels <= 5:
        return np.array(list(combinations(range(channels), 2)), np.int64).reshape(-1, 2)
    # On a ring or a line, microphones far apart in number are far apart in space.
    steps = (channels // 2, channels // 2 - 1) if channels <= 12 else (channels // 2 - 1,)
    pairs = {tuple(sorted((first, (first + step) % channels))) for first in range(channels) for step in steps}
    return np.array(sorted(pairs), np.int64)


def onset_weights(power: Floats, memory: Floats) -> tuple[Floats, Floats]:
    """The share of `power` that is new sound, where the direct path dominates, and the noise floor beneath it.

    All three are (frames, BINS). `memory` (3, BINS) carries a stream from call to call and is updated in place;
    it may start as zeros.
    """
    return _onset_weights(np.ascontiguousarray(power, np.float32), memory)


def cross_spectra(spectra: Complexes, weights: Floats, pairs: Integers, frames_per_step: int) -> Complexes:
    """Phase-transformed cross-spectra (steps, pairs, BANDS), each the weighted mean over a step and a band.

    `spectra` is (frames, channels, BINS) and `weights` is (frames, BINS).
    """
    parts = np.ascontiguousarray(spectra, np.complex64).view(np.float32)
    return _cross_spectra(parts, np.ascontiguousarray(weights, np.float32), pairs, frames_per_step)


def correlations(cross: Complexes) -> Floats:
    """GCC-PHAT (..., len(LAGS)) from `cross` (..., BANDS). It peaks at the first microphone's delay."""
    analytic: Complexes = scipy.fft.ifft(cross, len(LAGS), norm="forward")
    by_lag: Floats = (analytic * _LAG_TWIST).real / BANDS
    return by_lag


def sharpen(cross: Complexes) -> Complexes:
    """`cross` (..., BANDS) with its correlation's peaks raised above the ripples that reflections and noise leave."""
    peaks = np.maximum(correlations(cross), 0) ** 2
    sharpened: Complexes = scipy.fft.fft(peaks * _LAG_TWIST.conj())[..., :BANDS]
    return sharpened


def peak_delays(cross: Complexes) -> Floats:
    """By how many samples (...) each pair's first microphone hears the sound later than its second."""
    delays: Floats = LAGS[correlations(cross).argmax(axis=-1)]
    return delays


def delay_and_sum(spectra: Complexes, delays: Floats, gains: Floats) -> Complexes:
    """The beam (frames, BINS): channels advanced by `delays` (steps, channels), scaled by `gains` and added.

    The frames of `spectra` (frames, channels, BINS) are shared evenly among the steps.
    """
    if len(spectra) % len(delays):
        raise ValueError(f"{len(spectra)} frames do not divide into {len(delays)} steps")
    return _delay_and_sum(
        np.ascontiguousarray(spectra, np.complex64), delays.astype(np.float64), gains.astype(np.float64)
    )


@jit
def _onset_weights(power: Floats, memory: Floats) -> tuple[Floats, Floats]:
    weights, floors = np.empty_like(power), np.empty_like(power)
    echo, smooth, floor = memory[0], memory[1], memory[2]
    for frame in range(len(power)):
        for index in range(BINS):
            now = power[frame, index] + 1e-30
            if floor[index] < 1e-6 * now:  # at the start and after digital silence, nothing is known about the noise
                floor[index] = 0.1 * now if floor[index] < 1e-29 else 1e-6 * now
            smooth[index] += 0.2 * (now - smooth[index])
            below = smooth[index] - floor[index]
            floor[index] += 0.1 * below if below < 0 else 0.008 * floor[index]  # falls fast, rises by 1.7 dB/s
            weights[frame, index] = max(0.0, 1 - max(1.5 * echo[index], 3 * floor[index]) / now)
            floors[frame, index] = floor[index]
            echo[index] += 0.4 * (now - echo[index])
    return weights, floors


@jit
def _cross_spectra(parts: Floats, weights: Floats, pairs: Integers, frames_per_step: int) -> Complexes:
    # Real and imaginary parts are kept apart so that the loops vectorise.
    channels, bins = parts.shape[1], BINS - 1
    cross = np.empty((len(parts) // frames_per_step, len(pairs), BANDS), np.complex64)
    real, imag = np.empty((channels, bins), np.float32), np.empty((channels, bins), np.float32)
    for step in range(len(cross)):
        sum_real, sum_imag = np.zeros((len(pairs), bins), np.float32), np.zeros((len(pairs), bins), np.float32)
        for frame in range(step * frames_per_step, (step + 1) * frames_per_step):
            for channel in range(channels):
                for index in range(bins):
                    x, y = parts[frame, channel, 2 * index], parts[frame, channel, 2 * index + 1]
                    scale = np.sqrt(weights[frame, index] / (x * x + y * y + np.float32(1e-30)))
                    real[channel, index], imag[channel, index] = x * scale, y * scale
            for pair in range(len(pairs)):
                a, b = pairs[pair, 0], pairs[pair, 1]
                for index in range(bins):
                    sum_real[pair, index] += real[a, index] * real[b, index] + imag[a, index] * imag[b, index]
                    sum_imag[pair, index] += imag[a, index] * real[b, index] - real[a, index] * imag[b, index]
        share = np.float32(1 / (frames_per_step * BAND_BINS))
        for pair in range(len(pairs)):
            for band in range(BANDS):
                x = y = np.float32(0)
                for offset in range(BAND_BINS):
                    x += sum_real[pair, band * BAND_BINS + offset]
                    y += sum_imag[pair, band * BAND_BINS + offset]
                cross[step, pair, band] = complex(x * share, y * share)
    return cross


@jit
def _delay_and_sum(spectra: Complexes, delays: Floats, gains: Floats) -> Complexes:
    beam = np.zeros((len(spectra), BINS), np.complex64)
    steering = np.empty(BINS, np.complex64)
    frames_per_step = len(spectra) // len(delays)
    for step in range(len(delays)):
        for channel in range(spectra.shape[1]):
            turn, phase = np.exp(2j * np.pi * delays[step, channel] / WINDOW), complex(gains[channel])
            for index in range(BINS):
                steering[index] = phase
                phase *= turn
            for frame in range(step * frames_per_step, (step + 1) * frames_per_step):
                for index in range(BINS):
                    beam[frame, index] += spectra[frame, channel, index] * steering[index]
    return beam
