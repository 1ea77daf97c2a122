"""Keeps labels with people from one clustering to the next."""

from dataclasses import dataclass

import numpy as np

from live_aib.engine.clustering.memory import NOBODY, shared_ticks
from live_aib.kernels.jit import Floats, Integers


@dataclass(frozen=True)
class Changes:
    """How a clustering differs from the one before."""

    owners: Integers  # the speaker of each group
    new: list[int]
    gone: dict[int, int]  # each with the speaker who has most of their speech now, or NOBODY
    moved: float  # ticks that passed from one speaker to another


class Roster:
    """Speakers are numbered from 0 in order of appearance, and a number is never used again."""

    def __init__(self) -> None:
        self.speakers: list[int] = []
        self._numbered = 0

    def match(self, people: Integers, owners: Integers, ticks: Floats) -> Changes:
        """Give each of `people` (groups,) the speaker among `owners` (groups,) with whom they share most `ticks`."""
        shared = shared_ticks(people, owners, np.array(self.speakers, np.int64), ticks)
        assigned = np.full(len(shared) + 1, NOBODY)  # the last entry serves the groups of NOBODY
        left = shared.copy()
        while left.size and left.max() > 0:
            person, column = np.unravel_index(left.argmax(), left.shape)
            assigned[person] = self.speakers[column]
            left[person] = left[:, column] = 0
        new = []
        for person in np.flatnonzero(assigned[:-1] == NOBODY):
            assigned[person] = self._numbered
            new.append(self._numbered)
            self._numbered += 1
        gone = {
            speaker: int(assigned[column.argmax()]) if column.any() else NOBODY
            for speaker, column in zip(self.speakers, shared.T, strict=True)
            if speaker not in assigned
        }
        self.speakers = sorted(assigned[:-1].tolist())
        return Changes(
            assigned[people], new, gone, float(ticks[(owners != NOBODY) & (owners != assigned[people])].sum())
        )
