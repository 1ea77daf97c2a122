"""The time grid of the papers' systems: speech is labelled in steps of 0.1 s, with the pauses left out."""

import math
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from live_aib.events import Event, Speaker, Turn
from live_aib.kernels.jit import Integers
from live_aib.kernels.spectra import FRAME_RATE, HOP

STEP_FRAMES = 5
STEP_SAMPLES = STEP_FRAMES * HOP
STEP_RATE = FRAME_RATE // STEP_FRAMES


def steps_in(seconds: float) -> int:
    """The nearest whole number of steps, but at least one."""
    return max(1, round(seconds * STEP_RATE))


class Speech:
    """Where a recording of `duration` seconds holds speech. The `spans` may overlap and come in any order."""

    def __init__(self, spans: Iterable[tuple[float, float]], duration: float) -> None:
        self.duration = duration
        self.spans: list[tuple[float, float]] = []
        for start, end in sorted((round(max(start, 0.0), 3), round(min(end, duration), 3)) for start, end in spans):
            if self.spans and start <= self.spans[-1][1]:
                self.spans[-1] = self.spans[-1][0], max(self.spans[-1][1], end)
            elif start < end:
                self.spans.append((start, end))
        # The steps of the recording that any speech touches. Features and labels have an entry for each of these.
        self.steps: Integers = np.unique(np.array([step for span in self.spans for step in _touched(*span)], np.int64))

    def chunks(self, seconds: float) -> Integers:
        """Indices into `steps` at which chunks start: each stretch of speech in equal parts of about `seconds`."""
        edges = [0, *(np.flatnonzero(np.diff(self.steps) > 1) + 1), len(self.steps)]
        starts = [
            np.linspace(first, end, max(1, round((end - first) / steps_in(seconds))), endpoint=False, dtype=np.int64)
            for first, end in pairwise(edges)
        ]
        return np.concatenate(starts)

    def events(self, labels: Integers) -> list[Event]:
        """The speakers and turns, given a cluster for each of `steps`. The turns cover `spans` exactly."""
        events: list[Event] = []
        speakers: dict[int, str] = {}
        for start, end in self.spans:
            touched = _touched(start, end)
            own = labels[np.searchsorted(self.steps, touched.start) :][: len(touched)]
            changes = (np.flatnonzero(np.diff(own)) + 1).tolist()
            times = [start, *(touched[change] / STEP_RATE for change in changes), end]
            for label, (first, last) in zip(own[[0, *changes]].tolist(), pairwise(times), strict=True):
                if label not in speakers:
                    speakers[label] = f"S{len(speakers) + 1}"
                    events.append(Speaker(at=self.duration, speaker=speakers[label], name=None))
                turn_id, last = len(events) - len(speakers), min(last, self.duration)
                events.append(
                    Turn(at=self.duration, id=turn_id, speaker=speakers[label], start=first, end=last, open=False)
                )
        return events


def _touched(start: float, end: float) -> range:
    # Times are whole milliseconds, so the margin only undoes the rounding of the product.
    return range(math.floor(start * STEP_RATE + 1e-6), math.ceil(end * STEP_RATE - 1e-6))
