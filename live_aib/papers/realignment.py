"""Moving the boundaries between speakers: an ergodic HMM with a minimum duration, its states GMMs or p(y|c)."""

from collections.abc import Callable

import numpy as np

from live_aib.kernels.jit import Floats, Integers
from live_aib.kernels.viterbi import kl_costs, viterbi
from live_aib.papers.mixtures import Mixtures
from live_aib.papers.steps import steps_in

ROUNDS = 3

_MOST_GAUSSIANS = 16
_SECONDS_PER_GAUSSIAN = 4

Costs = Callable[[Integers], Floats]  # from labels (steps,) to what each step costs in each cluster (steps, clusters)


def decode(costs: Floats, labels: Integers, min_steps: int, fewest: int) -> Integers:
    """The cheapest path through `costs`, or the present `labels` if it would leave fewer than `fewest` speakers."""
    path = viterbi(costs, min_steps)
    return path if len(np.unique(path)) >= fewest else labels


def realign(labels: Integers, costs: Costs, min_steps: int, fewest: int) -> Integers:
    """Estimate the states and decode, in turn. A cluster that wins no speech is gone."""
    for _ in range(ROUNDS):
        path = decode(costs(labels), labels, min_steps, fewest)
        if np.array_equal(path, labels):
            break
        labels = np.unique(path, return_inverse=True)[1]
    return labels


def kl_states(posteriors: Floats) -> Costs:
    """HMM-KL: a state is the mean p(y|x) of its steps, and a step costs its divergence from that."""

    def costs(labels: Integers) -> Floats:
        members = (labels == np.arange(labels.max() + 1)[:, None]).astype(np.float32)
        return kl_costs(posteriors, members @ posteriors / members.sum(axis=1, keepdims=True))

    return costs


def gmm_states(mixtures: Mixtures) -> Costs:
    """HMM/GMM: a state is a mixture fitted to its steps, and a step costs its negative log-likelihood."""

    def costs(labels: Integers) -> Floats:
        gaussians = np.clip(np.bincount(labels) // steps_in(_SECONDS_PER_GAUSSIAN), 1, _MOST_GAUSSIANS)
        voices = [mixtures.fit(labels == cluster, count) for cluster, count in enumerate(gaussians)]
        return -np.column_stack([mixtures.log_likelihoods(voice) for voice in voices])

    return costs
