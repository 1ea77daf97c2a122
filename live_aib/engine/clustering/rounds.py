"""One round of re-clustering: aIB and sIB find pure clusters, and a rule decides how many people they are."""

import numpy as np

from live_aib.engine.clustering.counting import find_people
from live_aib.engine.clustering.evidence import Evidence
from live_aib.engine.clustering.judge import Judge
from live_aib.engine.clustering.memory import NOBODY, Memory, shared_ticks
from live_aib.engine.clustering.streams import relevance
from live_aib.engine.ticks import TICK_RATE
from live_aib.kernels import bottleneck
from live_aib.kernels.jit import Floats, Integers
from live_aib.settings.engine import EngineSettings

_SPARE_CLUSTERS = 8
_RECENT_GROUPS = 20  # stay single chunks
_MOST_GROUPS, _FOLDED_GROUPS = 9, 6  # older ones, for each speaker
_LULL = 30 * TICK_RATE
_NMI_THRESHOLD, _MDL_DRAWS = 0.5, 2.0


class Clustering:
    """Re-clusters the groups of a `Memory`, and keeps their number bounded."""

    def __init__(self, memory: Memory, settings: EngineSettings, judge: Judge) -> None:
        self._memory, self._rule, self._judge = memory, settings.count_rule, judge
        self._fewest, most = settings.head_count()
        self._most = most or np.inf
        self._joint: Floats = np.zeros((0, 0))

    def find_people(self, final: bool) -> Integers:
        """The person (groups,) behind each group, from 0, or NOBODY."""
        memory = self._memory
        products = memory.products()
        self._joint = joint = relevance(memory, products)
        merges, _ = bottleneck.agglomerate(joint)
        fewest = self._fewest if final else 1  # until the end, some of the people may not have spoken
        if self._rule == "same-person":
            count = 2 * max(fewest, len(set(memory.owners.tolist()))) + _SPARE_CLUSTERS
        else:
            by_nmi = self._rule == "nmi"
            rule, value = (
                (bottleneck.clusters_by_nmi, _NMI_THRESHOLD) if by_nmi else (bottleneck.clusters_by_mdl, _MDL_DRAWS)
            )
            count = int(np.clip(rule(joint, merges, value), fewest, self._most))
        labels = bottleneck.refine(joint, bottleneck.partition(merges, len(joint), count))
        if self._rule != "same-person":
            return labels
        evidence = Evidence.gather(memory, products).pooled(labels)
        owned = shared_ticks(labels, memory.owners, np.setdiff1d(memory.owners, NOBODY), memory.sums["ticks"])
        now, lull = np.inf if final else memory.now, memory.lull() > _LULL
        return find_people(evidence, owned, self._judge, (fewest, self._most), now, lull)

    def fold(self) -> None:
        """After `find_people`, fold each speaker's older groups into a few by aIB, so that rounds never cost more."""
        memory = self._memory
        targets, older = np.arange(len(memory)), memory.owners[:-_RECENT_GROUPS]
        for owner in np.flatnonzero(np.bincount(older + 1) > _MOST_GROUPS) - 1:
            groups = np.flatnonzero(older == owner)
            if owner == NOBODY:
                targets[groups[:-_FOLDED_GROUPS]] = NOBODY
            else:
                merges, _ = bottleneck.agglomerate(self._joint[groups], clusters=_FOLDED_GROUPS)
                labels = bottleneck.partition(merges, len(groups), _FOLDED_GROUPS)
                targets[groups] = groups[np.unique(labels, return_index=True)[1]][labels]
        if (targets != np.arange(len(memory))).any():
            memory.fold(np.unique(np.append(targets, NOBODY), return_inverse=True)[1][:-1] - 1)
