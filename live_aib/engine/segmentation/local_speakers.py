"""Joins the segmentation model's overlapping windows into continuous tracks of local speakers."""

from collections.abc import Callable
from itertools import permutations

import numpy as np

from live_aib.engine.rolling import Rolling
from live_aib.engine.segmentation.segmenter import LONG_WINDOW, SHORT_WINDOW, SLOTS
from live_aib.engine.ticks import TICK_RATE
from live_aib.kernels.jit import Floats

WINDOWS = (SHORT_WINDOW, LONG_WINDOW)
SHORT, LONG = range(len(WINDOWS))
VOTES = SLOTS + 2  # the column after the segmenter's: the total weight of the windows that covered a tick

Segment = Callable[[int, int, int], Floats]  # see `Segmenter.__call__`

_GROWN_WINDOW = 8 * TICK_RATE  # a short window grows up to this, since going on costs a third of starting afresh
_LONG_STEP, _ARRAY_LONG_STEP = 5 * TICK_RATE, 9 * TICK_RATE  # an array has places to go by, and needs fewer
_ORDERS = np.array(list(permutations(range(SLOTS))))


def no_votes(ticks: int) -> Floats:
    """The `local` column of new ticks: (ticks, len(WINDOWS), VOTES + 1), each track the mean of its windows."""
    return np.zeros((ticks, len(WINDOWS), VOTES + 1), np.float32)


class LocalSpeakers:
    """A slot holds one voice for as long as a window can hear both of its turns; later it may hold another."""

    def __init__(self, ticks: Rolling, segment: Segment) -> None:
        self._ticks, self._segment = ticks, segment
        self._ends = [0] * len(WINDOWS)
        self._growing = 0  # the first tick of the short window

    def update(self, array: bool, last: bool = False) -> None:
        """Cover the newest ticks with a short window, and with a long one now and then and at the `last`."""
        step = _ARRAY_LONG_STEP if array else _LONG_STEP
        self._cover(SHORT)
        if last or self._ticks.end // step > self._ends[LONG] // step:
            self._cover(LONG)

    def _cover(self, track: int) -> None:
        ticks, end = self._ticks, self._ticks.end
        if end == self._ends[track]:
            return
        first, news = max(0, end - WINDOWS[track]), max(0, self._ends[track] - TICK_RATE // 2)
        self._ends[track] = end
        if not ticks.rows("audible", news, end).any():
            votes = ticks.rows("local", first, end)[:, track, VOTES]
            votes[:] = np.maximum(votes, 1)
            return
        if track == SHORT:
            if end - self._growing > _GROWN_WINDOW:
                self._growing = first
            first = self._growing
        window = self._segment(track, first, end)
        means = ticks.rows("local", end - len(window), end)[:, track]
        agreement = (means[:, :SLOTS] * means[:, VOTES:]).T @ window[:, :SLOTS]
        order = _ORDERS[agreement[np.arange(SLOTS), _ORDERS].sum(axis=1).argmax()]
        window = np.concatenate([window[:, order], window[:, SLOTS:]], axis=1)
        to_edge = np.minimum(np.arange(end - first), np.arange(end - first)[::-1])[-len(window) :]
        weights = np.minimum(1, 0.2 + to_edge / TICK_RATE)[:, None]  # near its edges a window lacks context
        means[:, VOTES:] += weights
        means[:, :VOTES] += (window - means[:, :VOTES]) * weights / means[:, VOTES:]
