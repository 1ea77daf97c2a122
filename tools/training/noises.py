"""Synthetic sounds of a meeting room that are not speech."""

import numpy as np
import soxr
from scipy.signal import butter, fftconvolve, lfilter

from live_aib.kernels.jit import Floats
from live_aib.kernels.spectra import RATE


def draw_noise(voice: Floats, rng: np.random.Generator) -> Floats:
    """One sound at unit power. Coughs and laughs are made from a vowel of `voice`."""
    pieces = voice[rng.integers(len(voice) - RATE) :][:RATE].reshape(8, -1)
    vowel, kind = pieces[pieces.std(axis=1).argmax()], rng.random()
    if kind < 0.45:
        return _clatter(rng)
    return _unit(_ring(rng) if kind < 0.55 else _cough(vowel, rng) if kind < 0.8 else _laugh(vowel, rng))


def _clatter(rng: np.random.Generator) -> Floats:
    """Knocks, clicks or rustling: a few bursts of coloured noise."""
    length = int(rng.uniform(0.3, 3) * RATE)
    hits = np.zeros(length)
    hits[rng.integers(length, size=rng.integers(1, 16))] = 1
    envelope = lfilter([1], [1, -np.exp(-1 / (RATE * 10 ** rng.uniform(-2.3, -0.6)))], hits)
    low = 10 ** rng.uniform(1.8, 3.3)
    colour = butter(1, [low, min(7800, low * rng.uniform(2, 30))], "bandpass", fs=RATE)
    return _unit(lfilter(*colour, envelope * rng.standard_normal(length)))


def _ring(rng: np.random.Generator) -> Floats:
    time = np.arange(int(rng.uniform(0.4, 3) * RATE)) / RATE
    notes = rng.uniform(300, 1800, rng.integers(1, 5))
    phase = 2 * np.pi * np.cumsum(notes[(time * rng.uniform(2, 25)).astype(int) % len(notes)]) / RATE
    return sum(rng.random() * np.sin(harmonic * phase) for harmonic in (1, 2, 3))


def _cough(vowel: Floats, rng: np.random.Generator) -> Floats:
    bursts = []
    for _ in range(rng.integers(1, 5)):
        time = np.arange(int(rng.uniform(0.2, 0.55) * RATE)) / RATE
        breath = _breath(vowel, len(time), rng) * np.exp(-time / rng.uniform(0.05, 0.2))
        voiced = _unit(np.resize(soxr.resample(vowel, RATE * rng.uniform(0.8, 1.7), RATE), len(time)))
        bursts.append(breath + rng.random() * voiced * np.exp(-(((time - rng.uniform(0.05, 0.2)) / 0.05) ** 2)))
    return np.concatenate(bursts)


def _laugh(vowel: Floats, rng: np.random.Generator) -> Floats:
    calls, pitch, period, breathy = [], rng.uniform(1.2, 1.9), int(RATE / rng.uniform(4, 6)), rng.uniform(0.1, 1)
    for index in range(rng.integers(3, 12)):
        call = _unit(soxr.resample(vowel, RATE * pitch * rng.uniform(0.95, 1.05) * 0.97**index, RATE))[:period]
        call = np.pad(call * np.hanning(len(call)), (period - len(call), 0))
        calls.append((call + 0.4 * breathy * _breath(vowel, period, rng) * np.hanning(period)) * 0.9**index)
    return np.concatenate(calls)


def _breath(vowel: Floats, length: int, rng: np.random.Generator) -> Floats:
    """Noise with the formants of `vowel`."""
    return _unit(fftconvolve(rng.standard_normal(length), np.diff(vowel[1000:1081]) * np.hanning(80), "same"))


def _unit(sound: Floats) -> Floats:
    return sound / sound.std()
