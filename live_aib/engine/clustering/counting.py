"""From pure clusters to people, by two small networks fitted on simulated meetings."""

from dataclasses import dataclass, replace

import numpy as np

from live_aib.engine.clustering.evidence import PLENTY, Evidence
from live_aib.engine.clustering.memory import NOBODY, membership
from live_aib.engine.networks import MODELS, load_network
from live_aib.engine.ticks import TICK_RATE
from live_aib.kernels.jit import Floats, Integers


@dataclass(frozen=True)
class Caution:
    """Log odds that it takes to change what was published."""

    to_announce: float  # that a new cluster is none of the others
    to_merge: float  # that two published speakers are one
    to_appear: float  # that a new cluster is somebody
    to_stay: float  # that a published speaker is somebody
    with_plenty: float  # on top of those two in a long session, where leftovers are likelier than people
    seat: float  # for a `succession`: a voice changes more often than a seat's owner, unlike in the training meetings
    wary: bool = False


LIVE = Caution(to_announce=0.5, to_merge=2.0, to_appear=1.0, to_stay=-1.0, with_plenty=0.0, seat=0.0)
IN_A_LULL = replace(LIVE, wary=True)
FINAL = Caution(to_announce=1.5, to_merge=0.0, to_appear=0.0, to_stay=0.0, with_plenty=2.5, seat=3.0)
_LEAST_TICKS, _LEAST_VARIETY = 6, 3.1  # of a new speaker; 98 % of the training chunks have that variety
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

    def somebody(self, evidence: Evidence, labels: Integers) -> Floats:
        """That each cluster is one person's speech, and neither a noise nor a blend."""
        return self._somebody(evidence.of_clusters)[:, 0]


def find_people(
    evidence: Evidence,
    labels: Integers,
    owners: Integers,
    judge: Judge,
    caution: Caution,
    head_count: tuple[int, float],
) -> Integers:
    """Merge the clusters `labels` (groups,) into people, numbered from 0. A group that is no person's gets NOBODY.

    `evidence` is on the groups and `owners` (groups,) holds their published speakers.
    """
    fewest, most = head_count
    owned = membership(owners + 1, owners.max() + 2).T * evidence.ticks[:, None]
    step = labels
    while True:
        evidence, owned = evidence.pooled(step), membership(step) @ owned
        count, ticks = len(owned), evidence.ticks
        # A cluster stands for a published speaker if it holds more of their speech than any other does.
        known = np.isin(np.arange(count), owned.argmax(axis=0)[1:][owned[:, 1:].any(axis=0)])
        somebody = judge.somebody(evidence, labels) - caution.with_plenty * min(1, ticks.sum() / PLENTY)
        appears = (ticks >= _LEAST_TICKS) & (somebody > caution.to_appear)
        if caution.wary:  # seconds of words leave no doubt, whereas noises add up to a doubtful cluster
            appears &= somebody > np.where(evidence.variety() > _LEAST_VARIETY, np.minimum(ticks / 12, 2.5), 3.0)
        people = np.where(known, somebody > caution.to_stay, appears) & ~evidence.repeats()
        order = np.argsort(ticks, kind="stable")
        smaller, larger = (order[index] for index in np.triu_indices(count, 1))
        if not len(smaller):
            break
        odds = judge.same_person(evidence, smaller, larger) - _CONVERSATION * evidence.conversation()[smaller, larger]
        odds += np.where(known[smaller] & known[larger], -caution.to_merge, caution.to_announce)
        both = people[smaller] & people[larger]
        if people.sum() <= fewest and fewest > 1:
            odds[both] = -np.inf
        if odds.max() <= 0:  # only now, so that those who swapped seats have been matched by voice
            odds += caution.seat * evidence.succession()[smaller, larger]
        if odds.max() <= 0 and people.sum() > most:
            odds[np.where(both, odds, -np.inf).argmax()] = _SURE
        if odds.max() <= 0:
            break
        step = _merge_step(count, smaller, larger, odds)
        labels = step[labels]
    return np.where(people, np.cumsum(people) - 1, NOBODY)[labels]


def _merge_step(count: int, smaller: Integers, larger: Integers, odds: Floats) -> Integers:
    """Labels that merge the likeliest pair, and every other sure pair that shares no cluster with a likelier one."""
    targets, used = np.arange(count), set[int]()
    for pair in np.argsort(-odds, kind="stable")[: max(1, np.sum(odds > _SURE))]:
        if not {smaller[pair], larger[pair]} & used:
            targets[smaller[pair]] = larger[pair]
            used |= {smaller[pair], larger[pair]}
    return np.unique(targets, return_inverse=True)[1]


def _voice_model_odds(evidence: Evidence, smaller: Integers, larger: Integers) -> Floats | float:
    """A user's model was not there when the judge was fitted, so its say is added, by how much speech backs it."""
    if "voice_model" not in evidence.views:
        return 0.0
    ticks, agreement = evidence.ticks[smaller], evidence.agreement("voice_model")[smaller, larger]
    odds: Floats = ticks / (ticks + 3 * TICK_RATE) * np.clip(60 * (agreement - _ONE_VOICE), -10, 10)
    return odds
