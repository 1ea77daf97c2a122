"""From pure clusters to people, by two small networks fitted on simulated meetings."""

from typing import NamedTuple

import numpy as np

from live_aib.engine.clustering.evidence import PLENTY, Evidence
from live_aib.engine.clustering.memory import NOBODY, membership
from live_aib.engine.networks import MODELS, load_network
from live_aib.engine.ticks import TICK_RATE
from live_aib.kernels.jit import Floats, Integers


class Caution(NamedTuple):
    """Log odds that it takes to change what was published. Each is a pair: for new speech, and for ripe speech.

    New speech is announced quickly and then left alone. What has had time to prove itself is judged without favour, so
    that a long session gathers no more stray speakers than a short one.
    """

    to_announce: Floats  # that a new cluster is none of the others
    to_merge: Floats  # that two published speakers are one
    to_appear: Floats  # that a new cluster is somebody
    to_stay: Floats  # that a published speaker is somebody
    with_plenty: Floats  # on top of those two in a long session, where leftovers are likelier than people
    seat: Floats  # for a `succession`: a voice changes more often than a seat's owner, unlike in the training meetings
    per_span: Floats  # for merging a small cluster: every further ten minutes bring strays, but seldom people

    @classmethod
    def at(cls, ages: Floats) -> "Caution":
        """For clusters whose speech is this many ticks old, on average."""
        return cls(*(np.interp(ages, _RIPENING, pair) for pair in _CAUTION))


_CAUTION = Caution(*np.array([(0.5, 1.5), (2, 0), (0, 1), (-1, 0), (0, 2.5), (0, 3), (0, 1)]))
_RIPENING = 30 * TICK_RATE, 90 * TICK_RATE
_LEAST_TICKS, _LEAST_VARIETY = 6, 3.1  # of a new speaker; 98 % of the training chunks have that variety
_SMALL = 10 * TICK_RATE, 30 * TICK_RATE
_IN_A_LULL = 1.0, 3.0  # log odds that a new speaker needs then, with the varied sounds of words and without
_SURE = 4.0  # log odds at which several merges are made in one step
_CONVERSATION = 2.0  # log odds; people move about less than in the training meetings
_ONE_VOICE = 0.87  # the agreement at which a voice model is undecided


class Judge:
    """Log odds on clusters."""

    def __init__(self) -> None:
        self._same_person = load_network(MODELS / "same_person.onnx")
        self._somebody = load_network(MODELS / "somebody.onnx")

    def same_person(self, evidence: Evidence, smaller: Integers, larger: Integers) -> Floats:
        """That the clusters `smaller` (pairs,) and `larger` (pairs,) are one person."""
        odds = self._same_person(evidence.of_pairs(smaller, larger))[:, 0]
        return odds + _voice_model_odds(evidence, smaller, larger)

    def somebody(self, evidence: Evidence) -> Floats:
        """That each cluster is one person's speech, and neither a noise nor a blend."""
        return self._somebody(evidence.of_one())[:, 0]


def find_people(
    clusters: Evidence, owned: Floats, judge: Judge, head_count: tuple[int, float], now: float, wary: bool
) -> Integers:
    """Merge the `clusters` into people: the number (groups,) of each group's, from 0, or NOBODY.

    `owned` (clusters, speakers) holds the ticks of each published speaker. `now` is a tick, infinite at the end. Be
    `wary` of a new speaker where nobody has spoken for a while.
    """
    fewest, most = head_count
    while True:
        evidence = clusters.tempered()
        count, ticks, caution = len(owned), evidence.ticks, Caution.at(now - evidence.time)
        # A cluster stands for a published speaker if it holds more of their speech than any other does.
        known = np.bincount(owned.argmax(axis=0), minlength=count) > 0
        somebody = judge.somebody(evidence) - caution.with_plenty * min(1, ticks.sum() / PLENTY)
        appears = (ticks >= _LEAST_TICKS) & (somebody > caution.to_appear)
        if wary:
            appears &= somebody > np.where(evidence.variety() > _LEAST_VARIETY, *_IN_A_LULL)
        people = np.where(known, somebody > caution.to_stay, appears) & ~evidence.repeats()
        order = np.argsort(ticks, kind="stable")
        smaller, larger = order[np.argwhere(~np.tri(count, dtype=bool)).T]
        if not len(smaller):
            break
        odds = judge.same_person(evidence, smaller, larger) - _CONVERSATION * evidence.conversation()[smaller, larger]
        odds += np.where(known[smaller] & known[larger], -caution.to_merge[smaller], caution.to_announce[smaller])
        spans = np.log(clusters.ticks.sum() / ticks.sum())
        odds += (caution.per_span * spans * np.interp(ticks, _SMALL, (1, 0)))[smaller]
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
    return np.where(people, np.cumsum(people) - 1, NOBODY)[evidence.labels]


def _merge_step(count: int, smaller: Integers, larger: Integers, odds: Floats) -> Integers:
    """Labels that merge the likeliest pair, and the other sure ones in which each cluster only takes or only gives."""
    targets, takers = list(range(count)), set[int]()
    for pair in np.argsort(-odds, kind="stable")[: max(1, np.sum(odds > _SURE))]:
        giver, taker = int(smaller[pair]), int(larger[pair])
        if targets[giver] == giver and giver not in takers and targets[taker] == taker:
            targets[giver] = taker
            takers.add(taker)
    return np.unique(targets, return_inverse=True)[1]


def _voice_model_odds(evidence: Evidence, smaller: Integers, larger: Integers) -> Floats | float:
    """A user's model was not there when the judge was fitted, so its say is added, by how much speech backs it."""
    if "voice_model" not in evidence.views:
        return 0.0
    ticks, agreement = evidence.ticks[smaller], evidence.agreement[evidence.views.index("voice_model"), smaller, larger]
    odds: Floats = ticks / (ticks + 3 * TICK_RATE) * np.clip(60 * (agreement - _ONE_VOICE), -10, 10)
    return odds
