"""Speaker error of step labels, fast enough to be computed thousands of times in a search."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from live_aib.archive.labels import Label
from live_aib.kernels.jit import Integers
from live_aib.papers.steps import STEP_RATE, Speech


class SpeakerError:
    """Scores labels for the steps of `speech`, which must be the speech of `reference`. No collar; overlap counts."""

    def __init__(self, reference: Sequence[Label], speech: Speech) -> None:
        names = sorted({turn.speaker for turn in reference})
        own = [Speech([turn[:2] for turn in reference if turn.speaker == name], speech.duration) for name in names]
        self.speakers = len(names)
        self._seconds = np.array([_seconds_in_steps(spoken, speech.steps) for spoken in own])
        self._speech = sum(end - start for start, end in speech.spans)

    def __call__(self, labels: Integers) -> float:
        """Speech given to the wrong speaker, in percent of the reference's speaker time."""
        shared = np.array([np.bincount(labels, seconds) for seconds in self._seconds])
        right = shared[linear_sum_assignment(shared, maximize=True)].sum()
        return float(100 * (self._speech - right) / self._seconds.sum())


def _seconds_in_steps(speech: Speech, steps: Integers) -> list[float]:
    edges = np.array([(0.0, 0.0), *speech.spans]).ravel()
    so_far = np.cumsum(np.diff(edges, prepend=0) * (np.arange(len(edges)) % 2))
    return list(np.interp((steps + 1) / STEP_RATE, edges, so_far) - np.interp(steps / STEP_RATE, edges, so_far))
