"""The Information Bottleneck: agglomerative (aIB) and sequential (sIB) clustering, and when to stop.

Both maximise I(C;Y) - I(X;C) / beta over hard partitions. They take `joint` (items, relevance variables), whose row x
is p(x) p(y|x) up to one common factor. Streams with relevance variables of their own stand side by side, each scaled
by its weight; the divergence is then the weighted sum of the streams' divergences.
"""

import numpy as np

from live_aib.kernels.jit import Floats, Integers, jit


def agglomerate(joint: Floats, beta: float = np.inf, clusters: int = 1) -> tuple[Integers, Floats]:
    """aIB down to `clusters`. Returns the merges (steps, 2) and what each cost the objective (steps,), in nats.

    A merge (kept, absorbed) names each cluster by its first item. It costs
    (p(a) + p(b)) * (JS[p(y|a), p(y|b)] - H[p(a), p(b)] / beta), with JS weighted and H normalised by the two masses.
    """
    return _agglomerate(_normalised(joint), 1 / beta, max(0, len(joint) - max(1, clusters)))


def partition(merges: Integers, items: int, clusters: int) -> Integers:
    """Labels (items,) from 0, after as many of `merges` as leave `clusters`."""
    labels = np.arange(items)
    for kept, absorbed in merges[: max(0, items - clusters)][::-1]:
        labels[absorbed] = labels[kept]
    return np.unique(labels, return_inverse=True)[1]


def refine(joint: Floats, labels: Integers, beta: float = np.inf, sweeps: int = 20) -> Integers:
    """sIB: draw each item from its cluster and merge it where that costs least, until none moves.

    Items are drawn in order, so that the result is deterministic. No cluster is emptied.
    """
    return _refine(_normalised(joint), labels.astype(np.int64), 1 / beta, sweeps)


def information_path(joint: Floats, merges: Integers) -> tuple[Floats, Floats]:
    """I(C;Y) and H(C) in nats, each (steps + 1,): before the first of `merges` and after each."""
    return _information_path(_normalised(joint), merges)


def clusters_by_nmi(joint: Floats, merges: Integers, threshold: float) -> int:
    """The fewest clusters for which I(C;Y) / I(X;Y) is still at least `threshold`."""
    information, _ = information_path(joint, merges)
    return len(joint) - int(np.sum(information[1:] >= threshold * information[0] - 1e-6))


def clusters_by_mdl(joint: Floats, merges: Integers, draws: float) -> int:
    """The number W of clusters with the shortest description of N items, each worth `draws` independent values of y.

    Naming each item's cluster takes N log W, and its values then take N * draws * (H(Y) - I(C;Y)).
    """
    information, _ = information_path(joint, merges)
    counts = len(joint) - np.arange(len(information))
    return int(counts[np.argmin(np.log(counts) - draws * information)])


def _normalised(joint: Floats) -> Floats:
    if joint.ndim != 2 or not len(joint) or not (joint.min() >= 0 and joint.sum(axis=1).min() > 0):
        raise ValueError(f"joint must be a non-negative matrix with mass in every row; got shape {joint.shape}")
    return np.ascontiguousarray(joint / joint.sum(), np.float32)


@jit
def _x_log_x(value: np.float32) -> np.float32:
    """x log x to float32 precision. Unlike a call to the C library, this arithmetic vectorises."""
    bits = np.float32(value).view(np.int32)
    exponent = np.int32(bits - np.int32(0x3F3504F3)) >> np.int32(23)  # leaves a mantissa within a factor √2 of 1
    mantissa = np.int32(bits - (exponent << np.int32(23))).view(np.float32)
    ratio = (mantissa - np.float32(1)) / (mantissa + np.float32(1))
    square = ratio * ratio
    series = np.float32(2) + square * (np.float32(2 / 3) + square * (np.float32(2 / 5) + square * np.float32(2 / 7)))
    return np.float32(value * (np.float32(exponent) * np.float32(0.6931471805599453) + ratio * series))


@jit
def _score(first: Floats, second: Floats, inverse_beta: float) -> float:
    """What the cluster made of two rows adds to the objective: p(c) * (log p(c) / beta - H(Y|c))."""
    mass = np.float32(0)
    for index in range(len(first)):
        mass += first[index] + second[index]
    scale, total = np.float32(1) / mass, np.float32(0)
    for index in range(len(first)):
        total += _x_log_x((first[index] + second[index]) * scale)
    return float(mass * (total + inverse_beta * np.log(mass)))


@jit
def _agglomerate(joint: Floats, inverse_beta: float, steps: int) -> tuple[Integers, Floats]:
    items, nothing = len(joint), np.zeros_like(joint[0])
    own = np.array([_score(row, nothing, inverse_beta) for row in joint])
    costs = np.full((items, items), np.inf, np.float32)
    for a in range(items):
        for b in range(a):
            costs[a, b] = costs[b, a] = own[a] + own[b] - _score(joint[a], joint[b], inverse_beta)
    # Remembering each cluster's cheapest partner keeps a step linear in the number of clusters.
    nearest = np.array([row.argmin() for row in costs])
    alive = np.arange(items)
    merges, paid = np.empty((steps, 2), np.int64), np.empty(steps)
    for step in range(steps):
        best = alive[np.array([costs[a, nearest[a]] for a in alive]).argmin()]
        kept, absorbed = min(best, nearest[best]), max(best, nearest[best])
        merges[step, 0], merges[step, 1], paid[step] = kept, absorbed, costs[kept, absorbed]
        joint[kept] += joint[absorbed]
        own[kept] = _score(joint[kept], nothing, inverse_beta)
        alive = alive[alive != absorbed]
        for a in alive:
            costs[a, absorbed] = np.inf
            if a != kept:
                costs[a, kept] = costs[kept, a] = own[a] + own[kept] - _score(joint[a], joint[kept], inverse_beta)
        for a in alive:
            if a == kept or nearest[a] == kept or nearest[a] == absorbed:
                nearest[a] = costs[a].argmin()
            elif costs[a, kept] < costs[a, nearest[a]]:
                nearest[a] = kept
    return merges, paid


@jit
def _refine(joint: Floats, labels: Integers, inverse_beta: float, sweeps: int) -> Integers:
    nothing = np.zeros_like(joint[0])
    sums, sizes = np.zeros((labels.max() + 1, joint.shape[1]), np.float32), np.bincount(labels)
    for item in range(len(joint)):
        sums[labels[item]] += joint[item]
    own = np.array([_score(row, nothing, inverse_beta) for row in sums])
    for _ in range(sweeps):
        moved = False
        for item in range(len(joint)):
            home = labels[item]
            if sizes[home] == 1:
                continue
            rest = np.maximum(sums[home] - joint[item], nothing)
            rest_own = _score(rest, nothing, inverse_beta)
            # A move must gain more than rounding error, or two equal choices would alternate for ever.
            target, gain, target_own = home, own[home] - rest_own + 1e-5 * abs(own[home]), 0.0
            for cluster in range(len(sums)):
                if cluster != home and sizes[cluster]:
                    joined = _score(sums[cluster], joint[item], inverse_beta)
                    if joined - own[cluster] > gain:
                        target, gain, target_own = cluster, joined - own[cluster], joined
            if target != home:
                sums[home], own[home] = rest, rest_own
                sums[target] += joint[item]
                own[target] = target_own
                sizes[home] -= 1
                sizes[target] += 1
                labels[item], moved = target, True
        if not moved:
            break
    return labels


@jit
def _information_path(joint: Floats, merges: Integers) -> tuple[Floats, Floats]:
    nothing, masses = np.zeros_like(joint[0]), joint.sum(axis=1)
    own = np.array([_score(row, nothing, 0.0) for row in joint])
    information, entropy = np.empty(len(merges) + 1), np.empty(len(merges) + 1)
    whole = _score(joint.sum(axis=0), nothing, 0.0)
    for step in range(len(merges) + 1):
        information[step], entropy[step] = own.sum() - whole, -sum([_x_log_x(mass) for mass in masses])
        if step < len(merges):
            kept, absorbed = merges[step]
            joint[kept] += joint[absorbed]
            masses[kept], masses[absorbed] = masses[kept] + masses[absorbed], 0
            own[kept], own[absorbed] = _score(joint[kept], nothing, 0.0), 0
    return information, entropy
