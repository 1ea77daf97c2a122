"""Who said each segment and word of a transcript."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from live_aib.downstream.transcript import Stretch
from live_aib.timeline import Timeline

REACH_SECONDS = 2.0  # recognisers' times are loose, so text this near to a turn still belongs to it


def attribute(segments: Sequence[Stretch], timeline: Timeline) -> None:
    """Set the `speaker` of each segment and word: who spoke most during it, or else nearest to it."""
    turns: dict[str, list[tuple[float, float]]] = {}
    for turn in timeline.turns:
        turns.setdefault(turn.speaker, []).append((turn.start, turn.end))
    words = [word for segment in segments for word in segment.words]
    for_words = iter(_candidates(words, turns))
    previous = None
    for segment, candidates in zip(segments, _candidates(segments, turns), strict=True):
        # Where two speak at once, the words go on being those of whoever had the floor.
        previous = segment.speaker = _prefer(previous, candidates)
        for word in segment.words:
            previous = word.speaker = _prefer(previous, next(for_words)) or segment.speaker


def _prefer(favourite: str | None, candidates: list[str]) -> str | None:
    return favourite if favourite in candidates else next(iter(candidates), None)


def _candidates(stretches: Sequence[Stretch], turns: dict[str, list[tuple[float, float]]]) -> list[list[str]]:
    """For each stretch, the speakers with the best claim to it; none if nobody spoke within reach."""
    starts, ends = (np.array([getattr(stretch, edge) for stretch in stretches], float) for edge in ("start", "end"))
    best = np.full(len(stretches), -REACH_SECONDS)
    for spans in turns.values():
        best = np.maximum(best, _claim(np.array(spans), starts, ends))
    candidates: list[list[str]] = [[] for _ in stretches]
    for speaker, spans in turns.items():
        for index in np.flatnonzero(_claim(np.array(spans), starts, ends) > best - 1e-6):
            candidates[index].append(speaker)
    return candidates


def _claim(spans: NDArray[np.float64], starts: NDArray[np.float64], ends: NDArray[np.float64]) -> NDArray[np.float64]:
    """Seconds that one speaker's `spans` (turns, 2) share with each stretch, or minus the distance to the nearest."""
    lengths = spans[:, 1] - spans[:, 0]
    totals = np.cumsum(lengths)
    spoken = np.column_stack([totals - lengths, totals]).ravel()  # up to each edge of a turn
    shared = np.interp(ends, spans.ravel(), spoken) - np.interp(starts, spans.ravel(), spoken)
    following = np.searchsorted(spans[:, 1], starts)
    ahead = np.append(spans[:, 0], np.inf)[following] - ends
    behind = starts - np.append(-np.inf, spans[:, 1])[following]
    return np.where(shared > 1e-9, shared, -np.maximum(0, np.minimum(ahead, behind)))
