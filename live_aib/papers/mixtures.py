"""Speakers as Gaussian mixtures, one for each stream, whose log-likelihoods are weighted and added."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from live_aib.kernels.gmm import Gmm, fit, refit
from live_aib.kernels.jit import Booleans, Floats
from live_aib.settings.papers import Stream

Voice = dict[Stream, Gmm]

ITERATIONS = 5  # of expectation-maximisation

_BATCH = 2000  # steps


@dataclass(frozen=True)
class Mixtures:
    """Fits and scores voices on `streams` (steps, frames, dimensions). `own` (steps,) picks a cluster's speech."""

    streams: Mapping[Stream, Floats]
    weights: Mapping[Stream, float]

    def fit(self, own: Booleans, gaussians: int) -> Voice:
        """A new voice. A seat is one place, so its delays get one Gaussian."""
        return {
            name: fit(_frames(self.streams[name][own]), 1 if name == "tdoa" else gaussians, ITERATIONS)
            for name in self.weights
        }

    def refit(self, voice: Voice, own: Booleans) -> Voice:
        return {name: refit(gmm, _frames(self.streams[name][own]), ITERATIONS) for name, gmm in voice.items()}

    def log_likelihoods(self, voice: Voice, own: Booleans | slice = slice(None)) -> Floats:
        """The mean log-likelihood of a frame, in each step of `own`."""
        scores: Floats = np.sum([self._score(name, gmm, own) for name, gmm in voice.items()], axis=0, dtype=np.float64)
        return scores

    def _score(self, name: Stream, gmm: Gmm, own: Booleans | slice) -> Floats:
        stream = self.streams[name][own]
        batches = [
            gmm.log_likelihoods(_frames(stream[first : first + _BATCH])) for first in range(0, len(stream), _BATCH)
        ]
        scores: Floats = self.weights[name] * np.concatenate(batches).reshape(len(stream), -1).mean(axis=1)
        return scores


def pooled(first: Voice, second: Voice, first_share: float) -> Voice:
    """One voice with the Gaussians of both, and so with as many parameters as the two together."""
    return {
        name: Gmm(
            np.concatenate([first_share * gmm.weights, (1 - first_share) * second[name].weights]),
            np.concatenate([gmm.means, second[name].means]),
            np.concatenate([gmm.variances, second[name].variances]),
        )
        for name, gmm in first.items()
    }


def _frames(stream: Floats) -> Floats:
    return stream.reshape(-1, stream.shape[2])
