"""Gaussian mixtures with diagonal covariances: the source of the relevance variables."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from live_aib.kernels.jit import Floats

_BATCH = 8192  # frames; bounds the memory that fitting needs


def softmax(logits: Floats) -> Floats:
    """Normalise along the last axis. The floor keeps denormal numbers, which are slow, out of later products."""
    shares: Floats = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), -30))
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


@dataclass(frozen=True)
class Gmm:
    """`weights` is (components,); `means` and `variances` are (components, dimensions)."""

    weights: Floats
    means: Floats
    variances: Floats

    @cached_property
    def _coefficients(self) -> tuple[Floats, Floats]:
        precisions = 1 / self.variances
        spread = (self.means**2 * precisions + np.log(2 * np.pi * self.variances)).sum(axis=1)
        slopes = np.concatenate([self.means * precisions, -0.5 * precisions], axis=1)
        return np.ascontiguousarray(slopes.T, np.float32), (np.log(self.weights) - 0.5 * spread).astype(np.float32)

    def log_joint(self, frames: Floats) -> Floats:
        """log p(x, y), shape (frames, components), for `frames` (frames, dimensions)."""
        slopes, offsets = self._coefficients
        return np.concatenate([frames, frames**2], axis=1, dtype=np.float32) @ slopes + offsets

    def posteriors(self, frames: Floats) -> Floats:
        """p(y|x), shape (frames, components)."""
        return softmax(self.log_joint(frames))

    def log_likelihoods(self, frames: Floats) -> Floats:
        """log p(x), shape (frames,)."""
        joint = self.log_joint(frames)
        likelihoods: Floats = joint.max(axis=1) - np.log(softmax(joint).max(axis=1))
        return likelihoods


def refit(gmm: Gmm, frames: Floats, iterations: int) -> Gmm:
    """Expectation-maximisation on `frames` (frames, dimensions), starting from `gmm`."""
    floor = 0.01 * frames.var(axis=0) + 1e-8
    for _ in range(iterations):
        counts, moments = np.full(len(gmm.weights), 1e-6), np.zeros((len(gmm.weights), 2 * frames.shape[1]))
        for first in range(0, len(frames), _BATCH):
            batch = frames[first : first + _BATCH]
            posteriors = gmm.posteriors(batch)
            counts += posteriors.sum(axis=0)
            moments += posteriors.T @ np.concatenate([batch, batch**2], axis=1)
        means, squares = np.split(moments / counts[:, None], 2, axis=1)
        gmm = Gmm(counts / counts.sum(), means, np.maximum(squares - means**2, floor))
    return gmm


def fit(frames: Floats, components: int, iterations: int, seed: int = 0) -> Gmm:
    """A mixture fitted to `frames` (frames, dimensions), its means starting at frames drawn with `seed`."""
    chosen = np.random.default_rng(seed).choice(len(frames), components, replace=len(frames) < components)
    variances = np.tile(frames.var(axis=0) + 1e-8, (components, 1))
    return refit(Gmm(np.full(components, 1 / components), frames[chosen], variances), frames, iterations)
