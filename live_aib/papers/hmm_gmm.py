"""The papers' baseline: an ergodic HMM of GMMs, merged bottom-up by the modified BIC."""

from itertools import combinations

import numpy as np

from live_aib.kernels.jit import Booleans, Floats, Integers
from live_aib.papers.mixtures import Mixtures, Voice, pooled
from live_aib.papers.realignment import ROUNDS, decode
from live_aib.papers.steps import steps_in

INITIAL_CLUSTERS = 16
SECONDS_PER_GAUSSIAN = 9  # of an initial cluster's speech
FEWEST_GAUSSIANS, MOST_GAUSSIANS = 2, 5

_SHORTLIST = 4  # pairs whose merged voices are trained at a time, the likeliest first
_INITIAL_TURNS = 2  # minimum durations that an initial cluster holds at least


def cluster(mixtures: Mixtures, steps: int, min_steps: int, fewest: int = 1, most: int | None = None) -> Integers:
    """The speaker of each step. Merging goes on while it gains, and further if there are more than `most`."""
    wanted, room = max(INITIAL_CLUSTERS, 2 * (most or fewest)), steps // (_INITIAL_TURNS * min_steps)
    count = min(max(min(wanted, room), fewest), steps)
    hmm = _Hmm(mixtures, np.arange(steps) * count // steps)
    for _ in range(ROUNDS):
        hmm.realign(min_steps, fewest)
    while len(hmm.voices) > fewest:
        gain, first, second, voice = hmm.best_merge()
        if gain <= 0 and (most is None or len(hmm.voices) <= most):
            break
        hmm.merge(first, second, voice)
        hmm.realign(min_steps, fewest)
    return hmm.labels


class _Hmm:
    """The clusters, their voices, and every step's log-likelihood under each. Only what changes is computed again."""

    def __init__(self, mixtures: Mixtures, labels: Integers) -> None:
        self.labels, self._mixtures = labels, mixtures
        self.voices: dict[int, Voice] = {}
        self._scores: dict[int, Floats] = {}
        sizes = np.bincount(labels)
        gaussians = min(max(round(sizes.mean() / steps_in(SECONDS_PER_GAUSSIAN)), FEWEST_GAUSSIANS), MOST_GAUSSIANS)
        for label in range(len(sizes)):
            self._set(label, mixtures.fit(labels == label, gaussians))

    def realign(self, min_steps: int, fewest: int) -> None:
        """Decode, then train the voices on their new speech."""
        states, before = np.array(sorted(self.voices)), self.labels
        costs = -np.column_stack([self._scores[state] for state in states])
        self.labels = states[decode(costs, np.searchsorted(states, before), min_steps, fewest)]
        for state in states.tolist():
            own = self.labels == state
            if not own.any():
                del self.voices[state], self._scores[state]
            elif not np.array_equal(own, before == state):
                self._set(state, self._mixtures.refit(self.voices[state], own))

    def best_merge(self) -> tuple[float, int, int, Voice]:
        """The gain, the pair and its voice. A gain of 0 or less means that every pair has been tried."""
        owns = {state: self.labels == state for state in self.voices}
        # How much worse a cluster's speech scores under another's voice is known already, and ranks the pairs.
        loss = {(a, b): (self._scores[a][own] - self._scores[b][own]).mean() for a, own in owns.items() for b in owns}
        pairs = sorted(combinations(owns, 2), key=lambda pair: loss[pair] + loss[pair[::-1]])
        tried: list[tuple[float, int, int, Voice]] = []
        for first in range(0, len(pairs), _SHORTLIST):
            tried += [self._try(a, b, owns[a], owns[b]) for a, b in pairs[first : first + _SHORTLIST]]
            best = max(tried, key=lambda merge: merge[0])
            if best[0] > 0:
                break
        return best

    def merge(self, first: int, second: int, voice: Voice) -> None:
        self.labels = np.where(self.labels == second, first, self.labels)
        del self.voices[second], self._scores[second]
        self._set(first, voice)

    def _try(self, a: int, b: int, own_a: Booleans, own_b: Booleans) -> tuple[float, int, int, Voice]:
        """The modified BIC: one voice against two with as many parameters, so that no penalty is left to tune."""
        both = own_a | own_b
        voice = self._mixtures.refit(pooled(self.voices[a], self.voices[b]), both)
        apart = self._scores[a][own_a].sum() + self._scores[b][own_b].sum()
        return float(self._mixtures.log_likelihoods(voice, both).sum() - apart), a, b, voice

    def _set(self, state: int, voice: Voice) -> None:
        self.voices[state], self._scores[state] = voice, self._mixtures.log_likelihoods(voice)
