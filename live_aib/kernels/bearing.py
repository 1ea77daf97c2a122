"""The delay patterns that distant sources would give an array of known shape."""

import numpy as np

from live_aib.kernels.delays import BAND_FREQUENCIES
from live_aib.kernels.jit import Complexes, Floats, Integers

_SOUND = 343.0  # m/s
_STEP = 2  # degrees
_ELEVATIONS = (10, 30, 50)  # degrees; heads are above the table, which shortens every delay


def steering_grid(positions: Floats, pairs: Integers) -> tuple[Floats, Complexes]:
    """Bearings (directions,) in degrees and their cross-spectra (directions, pairs, BANDS).

    `positions` is (microphones, 3) in metres. A line cannot tell its two sides apart, so only one side is listed:
    0 to 180 for a line along the x axis.
    """
    _, extents, axes = np.linalg.svd(positions[:, :2] - positions[:, :2].mean(axis=0))
    if extents[1] < 0.02 * extents[0]:
        along = round(np.degrees(np.arctan2(axes[0, 1], axes[0, 0]))) % 180
        grid = np.meshgrid(along + np.arange(0.0, 181, _STEP), [0])
    else:
        grid = np.meshgrid(np.arange(0.0, 360, _STEP), _ELEVATIONS)
    azimuth, elevation = (np.radians(angles.ravel()) for angles in grid)
    towards = np.stack([np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)], 1)
    lead = towards @ (positions[pairs[:, 0]] - positions[pairs[:, 1]]).T / _SOUND
    return grid[0].ravel() % 360, np.exp(2j * np.pi * lead[..., None] * BAND_FREQUENCIES).astype(np.complex64)
