"""Where sound comes from, without any geometry: a place is a pattern of delays between pairs of microphones."""

import numpy as np

from live_aib.engine.hearing.front_end import BAND_RANGES, PATTERN_SCALE
from live_aib.kernels.bearing import steering_grid
from live_aib.kernels.delays import BAND_FREQUENCIES, BANDS, microphone_pairs, sharpen
from live_aib.kernels.jit import Booleans, Complexes, Floats, Integers, jit

# Low frequencies look alike from everywhere.
_BAND_WEIGHTS = (np.clip(BAND_FREQUENCIES / 1000, 0, 1) * (BAND_FREQUENCIES > 100)).astype(np.float32)


def _as_cross_spectra(place: Floats) -> Complexes:
    """A pattern, or a place made from patterns, as (pairs, BANDS)."""
    real, imaginary = place.reshape(2, place.size // (2 * BANDS), BANDS)
    cross: Complexes = real + np.complex64(1j) * imaginary
    return cross


def place_of(pattern: Floats) -> Floats:
    """A flat vector for the place behind the mean `pattern` (2 * pairs, BANDS) of one talker's ticks."""
    cross = sharpen(_as_cross_spectra(pattern) * _BAND_WEIGHTS) * _BAND_WEIGHTS
    return np.concatenate([cross.real, cross.imag], dtype=np.float32).ravel()


def match_places(patterns: Integers, places: Floats, live_pairs: Booleans) -> Floats:
    """How much of each tick's sound fits each of `places` (places, flat), and how much fits it better than the others.

    `patterns` is (ticks, 2 * pairs, BANDS) and the result is (ticks, places, 2, RANGES), on the scale of the onsets.
    """
    templates = places.reshape(len(places), patterns.shape[1], BANDS) * np.tile(live_pairs, 2)[:, None]
    sizes = np.sqrt((templates**2).sum(axis=1, keepdims=True) * live_pairs.sum())
    # Every band counts alike, except those in which a place has hardly been heard.
    templates = templates / (PATTERN_SCALE * (sizes + 0.2 * sizes.mean(axis=2, keepdims=True) + 1e-9))
    fits = _match(patterns, templates.astype(np.float32))
    by_range: Floats = (fits.reshape(-1, BANDS) @ BAND_RANGES).reshape(*fits.shape[:3], -1)
    return by_range


class Compass:
    """Turns a place into a bearing, for microphones at known positions."""

    def __init__(self, geometry: tuple[tuple[float, ...], ...]) -> None:
        positions = np.array([(*position, 0.0)[:3] for position in geometry])
        self._bearings, steering = steering_grid(positions, microphone_pairs(len(positions)))
        self._places = np.concatenate([steering.real, steering.imag], axis=1).reshape(len(steering), -1)

    def bearing(self, place: Floats) -> float:
        """Degrees anticlockwise from the x axis."""
        return float(self._bearings[(self._places @ place).argmax()])


@jit
def _match(patterns: Integers, templates: Floats) -> Floats:
    fits = np.zeros((len(patterns), len(templates), 2, BANDS), np.float32)
    for tick in range(len(patterns)):
        best, second = np.zeros(BANDS, np.float32), np.zeros(BANDS, np.float32)
        for place in range(len(templates)):
            fit = fits[tick, place, 0]
            for row in range(patterns.shape[1]):
                for band in range(BANDS):
                    fit[band] += np.float32(patterns[tick, row, band]) * templates[place, row, band]
            for band in range(BANDS):
                second[band] = max(second[band], min(best[band], fit[band]))
                best[band] = max(best[band], fit[band])
        for place in range(len(templates)):
            for band in range(BANDS):
                fits[tick, place, 1, band] = max(np.float32(0), fits[tick, place, 0, band] - second[band])
    return fits
