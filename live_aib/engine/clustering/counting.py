"""From pure clusters to people: the likeliest pair is merged until the judge finds none."""

import numpy as np

from live_aib.engine.clustering.caution import Caution, caution_at
from live_aib.engine.clustering.evidence import PLENTY, Evidence
from live_aib.engine.clustering.judge import Judge
from live_aib.engine.clustering.memory import NOBODY, membership
from live_aib.engine.ticks import TICK_RATE
from live_aib.kernels.jit import Booleans, Floats, Integers

_LEAST_TICKS, _LEAST_VARIETY = 6, 3.1  # of a new speaker; 98 % of the training chunks have that variety
_IN_A_LULL = 1.0, 3.0  # log odds that a new speaker needs then, with the varied sounds of words and without
_SMALL = 10 * TICK_RATE, 30 * TICK_RATE  # ticks between which a cluster ceases to be small
_SURE = 4.0  # log odds at which several merges are made in one step
_CONVERSATION = 2.0  # log odds; people move about less than in the training meetings


def find_people(
    clusters: Evidence, owned: Floats, judge: Judge, head_count: tuple[int, float], now: float, lull: bool
) -> Integers:
    """Merge the `clusters` into people: the number (groups,) of each group's, from 0, or NOBODY.

    `owned` (clusters, speakers) holds the ticks of each published speaker. `now` is a tick, infinite at the end. In a
    `lull`, nobody known has spoken for a while.
    """
    fewest, most = head_count
    while True:
        evidence, count = clusters.tempered(), len(owned)
        ticks, caution = evidence.ticks, caution_at(now - evidence.time)
        # A cluster stands for a published speaker if it holds more of their speech than any other does.
        known = np.bincount(owned.argmax(axis=0), minlength=count) > 0
        people = _are_people(evidence, judge, caution, known, lull)
        if count == 1:
            break
        smaller, larger = np.argsort(ticks, kind="stable")[np.argwhere(~np.tri(count, dtype=bool)).T]
        odds = judge.same_person(evidence, smaller, larger) - _CONVERSATION * evidence.conversation()[smaller, larger]
        odds += np.where(known[smaller] & known[larger], -caution.to_merge[smaller], caution.to_announce[smaller])
        spans = clusters.ticks.sum() / ticks.sum()  # of ten busy minutes
        odds += (caution.per_span * np.log(spans) * np.interp(ticks, _SMALL, (1, 0)))[smaller]
        both = people[smaller] & people[larger]
        if people.sum() <= fewest and fewest > 1:
            odds[both] = -np.inf
        if odds.max() <= 0 and caution.seat.any():  # only now, once those who swapped seats are matched by voice
            odds += np.minimum(caution.seat[smaller], caution.seat[larger]) * evidence.succession()[smaller, larger]
        if odds.max() <= 0 and people.sum() > most:
            odds[np.where(both, odds, -np.inf).argmax()] = _SURE
        if odds.max() <= 0:
            break
        step = _merge_step(count, smaller, larger, odds)
        clusters, owned = clusters.pooled(step), membership(step) @ owned
    return np.where(people, np.cumsum(people) - 1, NOBODY)[clusters.labels]


def _are_people(evidence: Evidence, judge: Judge, caution: Caution, known: Booleans, lull: bool) -> Booleans:
    odds = judge.somebody(evidence) - caution.with_plenty * min(1, evidence.ticks.sum() / PLENTY)
    appears = (evidence.ticks >= _LEAST_TICKS) & (odds > caution.to_appear)
    if lull:
        appears &= odds > np.where(evidence.variety > _LEAST_VARIETY, *_IN_A_LULL)
    return np.where(known, odds > caution.to_stay, appears) & ~evidence.repeats()


def _merge_step(count: int, smaller: Integers, larger: Integers, odds: Floats) -> Integers:
    """Labels that merge the likeliest pair, and each other cluster whose best match is sure, larger and staying."""
    targets, matched = list(range(count)), set[int]()
    for pair in np.argsort(-odds, kind="stable")[: max(1, np.sum(odds > _SURE))]:
        giver, taker = int(smaller[pair]), int(larger[pair])
        if giver not in matched and targets[taker] == taker:
            targets[giver] = taker
        matched |= {giver, taker}
    return np.unique(targets, return_inverse=True)[1]
