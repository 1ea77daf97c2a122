"""Speakers as Gaussian mixtures, one for each stream, whose log-likelihoods are weighted and added.

The baseline trains thousands of small mixtures on the same frames. So each frame is expanded once into its terms
(1, x, x²), a mixture is the sums of those terms over each component, and components lie on the first axis. With so
few components this is about four times as fast as `kernels.gmm`, which is laid out for hundreds.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from live_aib.kernels.jit import Booleans, Floats
from live_aib.settings.papers import Stream

Voice = dict[Stream, Floats]  # for each stream, sums (components, terms)

ITERATIONS = 5  # of expectation-maximisation

_BATCH = 4096  # frames; they stay in the processor's cache
_VARIANCE_FLOOR = 0.01  # of the recording's


@dataclass(frozen=True)
class Mixtures:
    """Fits and scores voices on standardised `streams` (steps, frames, dimensions). `own` (steps,) picks the speech."""

    streams: Mapping[Stream, Floats]
    weights: Mapping[Stream, float]

    def fit(self, own: Booleans, gaussians: int) -> Voice:
        """A new voice, its Gaussians starting on equal stretches. A seat is one place, so its delays get one."""
        voice = {}
        for name, terms in self._terms.items():
            frames = _frames(terms[own])
            stretches = np.array_split(frames, 1 if name == "tdoa" else min(gaussians, len(frames)))
            voice[name] = _trained(np.array([stretch.sum(axis=0, dtype=np.float64) for stretch in stretches]), frames)
        return voice

    def refit(self, voice: Voice, own: Booleans) -> Voice:
        return {name: _trained(sums, _frames(self._terms[name][own])) for name, sums in voice.items()}

    def log_likelihoods(self, voice: Voice, own: Booleans | slice = slice(None)) -> Floats:
        """The mean log-likelihood of a frame, in each step of `own`."""
        total: Floats = np.zeros(1)
        for name, sums in voice.items():
            terms = self._terms[name][own]
            scores = [top + np.log(joint.sum(axis=0)) for _, joint, top in _joints(sums, _frames(terms))]
            total = total + self.weights[name] * np.concatenate(scores).reshape(len(terms), -1).mean(axis=1)
        return total

    @cached_property
    def _terms(self) -> dict[Stream, Floats]:
        streams = {name: self.streams[name] for name in self.weights}
        return {name: np.concatenate([np.ones_like(x[..., :1]), x, x**2], axis=2) for name, x in streams.items()}


def pooled(first: Voice, second: Voice) -> Voice:
    """One voice with the Gaussians of both, and so with as many parameters as the two together."""
    return {name: np.concatenate([sums, second[name]]) for name, sums in first.items()}


def _trained(sums: Floats, frames: Floats) -> Floats:
    for _ in range(ITERATIONS if len(sums) > 1 else 1):
        parts = [(joint / joint.sum(axis=0)) @ batch for batch, joint, _ in _joints(sums, frames)]
        sums = np.sum(parts, axis=0, dtype=np.float64)
    return sums


def _joints(sums: Floats, frames: Floats) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Each batch of `frames`, p(x, y) (components, batch) over its maximum in each frame, and the log of that."""
    counts = sums[:, :1]
    means, squares = np.split(sums[:, 1:] / counts, 2, axis=1)
    precisions = 1 / np.maximum(squares - means**2, _VARIANCE_FLOOR)
    spread = (means**2 * precisions - np.log(precisions / (2 * np.pi))).sum(axis=1, keepdims=True)
    slopes = np.hstack([np.log(counts / counts.sum()) - spread / 2, means * precisions, -precisions / 2], dtype="f4")
    for first in range(0, len(frames), _BATCH):
        batch = frames[first : first + _BATCH]
        joint = slopes @ batch.T
        top = joint.max(axis=0)
        joint -= top
        # The floor keeps every count above zero, and denormal numbers, which are slow, out of the products.
        yield batch, np.exp(np.maximum(joint, -30, out=joint), out=joint), top


def _frames(terms: Floats) -> Floats:
    return terms.reshape(-1, terms.shape[2])
