"""Realignment: the cheapest path through the speakers, with costs from KL divergences or likelihoods."""

import numpy as np

from live_aib.kernels.jit import Floats, Integers, jit

_FLOOR = 1e-8  # keeps a relevance variable that a cluster never used from ruling the cluster out


def kl_costs(posteriors: Floats, clusters: Floats) -> Floats:
    """KL[p(y|x) || p(y|c)] + H(Y|x), shape (frames, clusters). The entropy is the same on every path.

    `posteriors` is (frames, relevance variables) and `clusters` is (clusters, relevance variables).
    """
    costs: Floats = posteriors @ -np.log(clusters + _FLOOR).T.astype(posteriors.dtype)
    return costs


def viterbi(costs: Floats, min_frames: int = 1, switch_cost: float = 0.0) -> Integers:
    """The states (frames,) that minimise `costs` (frames, states) plus `switch_cost` for each change.

    Every stay lasts at least `min_frames`, unless there are fewer frames than that in all.
    """
    if costs.ndim != 2 or not costs.shape[1] or not np.isfinite(costs).all():
        raise ValueError(f"costs must be a finite matrix with at least one state; got shape {costs.shape}")
    return _viterbi(np.ascontiguousarray(costs, np.float64), max(1, min(min_frames, len(costs))), float(switch_cost))


@jit
def _viterbi(costs: Floats, min_frames: int, switch_cost: float) -> Integers:
    frames, states = costs.shape
    totals = np.zeros((frames + 1, states))
    # best[t, s] is the cheapest way through t frames whose last stay, in s, is long enough already.
    best = np.full((frames + 1, states), np.inf)
    best[0] = -switch_cost
    entered = np.zeros((frames + 1, states), np.bool_)
    for end in range(1, frames + 1):
        for state in range(states):
            totals[end, state] = totals[end - 1, state] + costs[end - 1, state]
        if end >= min_frames:
            start = end - min_frames
            before = best[start].min() + switch_cost
            for state in range(states):
                enter = before + totals[end, state] - totals[start, state]
                stay = best[end - 1, state] + costs[end - 1, state] if start else np.inf
                best[end, state], entered[end, state] = min(enter, stay), enter < stay
    path = np.empty(frames, np.int64)
    end, state = frames, int(best[frames].argmin())
    while end:
        start = end - min_frames if entered[end, state] else end - 1
        path[start:end] = state
        if entered[end, state]:
            state = int(best[start].argmin())
        end = start
    return path
