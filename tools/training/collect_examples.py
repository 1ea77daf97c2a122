"""Rehearse the training meetings, and store what the judge and the activity network were asked, with the true answers.

With --oracle the truth decides, which needs no fitted model. Without it the present models decide, so that the next
ones learn from the situations that they will really meet.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from live_aib.engine.clustering.evidence import Evidence
from live_aib.engine.clustering.judge import Judge
from live_aib.engine.clustering.memory import membership
from live_aib.engine.labelling.activity import COUNTS, Activity, activity_features
from live_aib.engine.labelling.profiles import Profiles
from live_aib.engine.rolling import Rolling
from live_aib.kernels.jit import Floats, Integers
from tools.training.rehearsal import Rehearsal

LIVE_TICKS, BLOCK_TICKS = 44, 125  # lengths of the activity examples
PAIRS_PER_STEP = 10


class Examiner(Judge, Activity):
    """Stands in for both, and keeps a sample of the questions."""

    def __init__(self, rehearsal: Rehearsal, oracle: bool, rng: np.random.Generator) -> None:
        self.examples: dict[str, list[Floats]] = defaultdict(list)
        self._rehearsal, self._rng = rehearsal, rng
        self._judge = None if oracle else Judge()
        self._chunk_talkers = np.zeros((0, rehearsal.truth.shape[1]))
        self._talkers: Floats = np.zeros(0)

    def somebody(self, evidence: Evidence) -> Floats:
        self._talkers = membership(evidence.labels) @ self._group_talkers() / evidence.ticks[:, None]
        truth = np.clip((self._talkers.max(axis=1) - 0.3) / 0.3, 0, 1)
        kept = self._rng.random(len(truth)) < np.where(evidence.ticks < 50, 0.3, 0.05)
        self.examples["somebody"].append(np.column_stack([evidence.of_one(), truth])[kept])
        return self._judge.somebody(evidence) if self._judge else 10 * truth - 5

    def same_person(self, evidence: Evidence, smaller: Integers, larger: Integers) -> Floats:
        shares = self._talkers / (self._talkers.sum(axis=1, keepdims=True) + 0.05)
        in_common = shares[smaller, shares[larger].argmax(axis=1)] * (self._talkers[larger].max(axis=1) > 0.3)
        truth = np.clip((in_common - 0.2) / 0.4, 0, 1)
        if self._judge:
            odds = self._judge.same_person(evidence, smaller, larger)
        else:
            odds = 12 * truth - 9 + 3 * evidence.likeness[:, smaller, larger].mean(axis=0)
        # Close calls on much speech teach most. Choosing by what the features fix leaves the calibration alone.
        interest = 1 / (1 + np.abs(odds) / 2) ** 2 if self._judge else np.ones(len(odds))
        stakes = np.sqrt(np.minimum(1, evidence.ticks[smaller] / 150))
        kept = self._rng.random(len(odds)) < stakes * np.minimum(interest, PAIRS_PER_STEP / len(odds))
        self.examples["same_person"].append(
            np.column_stack([evidence.of_pairs(smaller[kept], larger[kept]), truth[kept]])
        )
        return odds

    def __call__(self, ticks: Rolling, first: int, end: int, profiles: Profiles, places: Floats) -> Floats:
        owned = np.array(profiles.speakers)[:, None] == self._rehearsal.tracker.memory.owners
        talkers = (owned @ self._group_talkers()).argmax(axis=1)
        truth, length = (
            self._rehearsal.truth[first:end, talkers],
            BLOCK_TICKS if end - first >= BLOCK_TICKS else LIVE_TICKS,
        )
        # Where one person is two speakers, no answer is right.
        if len(set(talkers)) == len(talkers) and self._rng.random() < (0.6 if length == BLOCK_TICKS else 0.12):
            start = self._rng.integers(first, end - length + 1) if length == BLOCK_TICKS else end - length
            if start >= ticks.first:
                features = activity_features(ticks, start, start + length, profiles, places)
                spoken = self._rehearsal.truth[start : start + length]
                counts = -np.sort(-np.pad(spoken, ((0, 0), (0, COUNTS))), axis=1)[:, None, :COUNTS]
                example = np.dstack([features, spoken[:, talkers], counts.repeat(len(talkers), axis=1)])
                self.examples[f"activity-{length}-{len(talkers)}"].append(example[None].astype(np.float16))
        # Labels only decide when the next round is due, so the network's cost can be saved.
        return np.pad(truth, ((0, 0), (0, COUNTS)))

    def _group_talkers(self) -> Floats:
        """Ticks (groups, talkers) that each talker spoke in each group. Training meetings fit within the horizon."""
        memory = self._rehearsal.tracker.memory
        chunks = memory.chunks
        for row in range(len(self._chunk_talkers), len(chunks)):
            first, end = chunks["span"][row]
            weights = self._rehearsal.tracker.ticks.rows("local", first, end)[:, 0, chunks["slots"][row, 0].argmax()]
            spoken = weights @ self._rehearsal.truth[first:end] / (weights.sum() + 1e-6)
            self._chunk_talkers = np.vstack([self._chunk_talkers, spoken / max(1, spoken.sum()) * chunks["size"][row]])
        return membership(chunks["group"], len(memory)) @ self._chunk_talkers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("meetings", type=Path, nargs="+", help="files written by hear_meetings")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--oracle", action="store_true")
    parser.add_argument("--seed", type=int, default=0, help="give each round its own")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    for path in args.meetings:
        rehearsal, rng = Rehearsal(path), np.random.default_rng([int(path.stem), args.seed])
        # Without places to hold a changed voice together, the judge would only learn to merge people.
        if rng.random() < (0.7 if rehearsal.channels > 1 else 0.2):
            rehearsal.recolour(rng)
        examiner = Examiner(rehearsal, args.oracle, rng)
        rehearsal.run(examiner, examiner)
        np.savez(args.out / path.name, **{name: np.concatenate(parts) for name, parts in examiner.examples.items()})


if __name__ == "__main__":
    main()
