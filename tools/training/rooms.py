"""Rooms that are quick to simulate, so that every turn can be spoken from a pose of its own."""

from itertools import product

import numpy as np
import scipy.fft

from live_aib.kernels.jit import Floats
from live_aib.kernels.spectra import RATE

SOUND = 343.0  # m/s
EARLY = 0.07  # seconds of mirror images; later sound arrives from random directions
OVERSAMPLING = 4
TAPS = 10_240
_CELLS = np.array(list(product(range(-7, 8), range(-7, 8), range(-10, 11))))
_HIGH = np.clip(np.log2(np.fft.rfftfreq(TAPS, 1 / RATE) / 500 + 1e-9) / 3.5, 0, 1)


def draw_array(rng: np.random.Generator) -> Floats:
    """Microphone positions (microphones, 3) round the origin: one alone, a pair, a line or a ring."""
    shapes = [
        (1, 0, 0),
        (2, 0.03, 0.1),
        (3, 0.03, 0.1),
        (4, 0.025, 0.05),
        (4, 0.2, 0.7),
        (6, 0.04, 0.06),
        (8, 0.07, 0.12),
    ]
    count, least, most = shapes[rng.choice(len(shapes), p=[0.34, 0.12, 0.03, 0.21, 0.07, 0.04, 0.19])]
    radius = rng.uniform(least, most)
    if count == 4 and rng.random() < 0.12:
        return np.outer(np.linspace(-radius, radius, count), [1, 0, 0])
    angles = 2 * np.pi * np.arange(count) / count
    return radius * np.stack([np.cos(angles), np.sin(angles), np.zeros(count)], axis=1)


class Room:
    """A box with an array on a table near its middle."""

    def __init__(self, array: Floats, rng: np.random.Generator) -> None:
        self._rng = rng
        self.size = rng.uniform([5, 4.6, 2.5], [9, 7, 3.4])
        self.centre = np.append(self.size[:2] / 2 + rng.uniform(-0.3, 0.3, 2), 0.8)
        self._array = array
        self._rt60 = rng.uniform(0.25, 0.85)
        self._directivity = rng.uniform(0.2, 0.8) * (rng.random() < 0.55)
        self._high_rt60 = self._rt60 * (rng.uniform(0.55, 0.9) if self._directivity else 1)

    def seat(self, turn: float, reach: float) -> Floats:
        """The position of a mouth `reach` metres from the array, `turn` of the way round it."""
        angle = 2 * np.pi * turn
        position = self.centre + np.array([reach * np.cos(angle), reach * np.sin(angle), self._rng.uniform(0.25, 0.6)])
        return np.clip(position, 0.35, self.size - 0.35)

    def response(self, source: Floats) -> Floats:
        """Impulse responses (microphones, TAPS) from a talker who faces roughly towards the array."""
        rng, odd = self._rng, _CELLS % 2
        images = _CELLS * self.size + np.where(odd, self.size - source, source) - self.centre
        near = np.linalg.norm(images, axis=1) < EARLY * SOUND
        images, mirrored = images[near], (1 - 2 * odd)[near]
        distances = np.linalg.norm(images, axis=1)
        facing = (self.centre - source) * [1, 1, 0] + rng.normal(0, 0.9, 3) * [1, 1, 0.3]
        ahead = np.sum(-images * mirrored * facing, axis=1) / distances / np.linalg.norm(facing)

        late = rng.uniform(EARLY, TAPS / RATE - 0.01, 5000)
        directions = rng.standard_normal((len(late), 3))
        directions *= (SOUND * late / np.linalg.norm(directions, axis=1))[:, None]
        density = 4 * np.pi * SOUND / self.size.prod() * (TAPS / RATE - EARLY) / len(late)
        late_gains = np.sqrt(density) * rng.standard_normal(len(late))

        paths = np.linalg.norm(np.concatenate([images, directions]) - self._array[:, None], axis=2)
        gains = np.hstack([1 / paths[:, : len(images)], np.tile(late_gains, (len(paths), 1))])
        travel = np.append(distances, SOUND * late)
        decay = -6.9 * np.where(travel > distances.min(), travel, 0) / SOUND
        aimed = 1 - self._directivity * (1 - np.append(ahead, np.zeros(len(late)))) / 1.5
        low = _arrivals(paths, gains * np.exp(decay / self._rt60))
        high = _arrivals(paths, gains * np.exp(decay / self._high_rt60) * aimed)
        return scipy.fft.irfft(low * (1 - _HIGH) + high * _HIGH).astype(np.float32)


def _arrivals(paths: Floats, gains: Floats) -> Floats:
    """Spectra of impulses that have travelled `paths` (microphones, arrivals) metres."""
    length = TAPS * OVERSAMPLING
    fraction, whole = np.modf(paths / SOUND * RATE * OVERSAMPLING)
    slots = (whole.astype(int) + length * np.arange(len(paths))[:, None]).ravel()
    size = length * len(paths)
    impulses = np.bincount(slots, (gains * (1 - fraction)).ravel(), size)
    impulses += np.bincount(slots + 1, (gains * fraction).ravel(), size)
    return scipy.fft.rfft(impulses.reshape(len(paths), length).astype(np.float32))[:, : TAPS // 2 + 1]
