"""Labels the newest ticks at every stride, and older ones again when more is known."""

import math

import numpy as np

from live_aib.engine.clock import Clock
from live_aib.engine.labelling.activity import CONTEXT, COUNTS, Activity, margins
from live_aib.engine.labelling.profiles import Profiles
from live_aib.engine.labelling.turns import TurnBook
from live_aib.engine.rolling import Rolling
from live_aib.engine.segmentation.local_speakers import SHORT
from live_aib.engine.segmentation.segmenter import LONG_WINDOW, SPEECH
from live_aib.engine.ticks import TICK_RATE
from live_aib.kernels.jit import Floats

BLOCK = 20 * TICK_RATE  # the past is labelled again in blocks
_REVISED = TICK_RATE  # ticks before the previous frontier that every stride labels again
_TOLERANCE = 0.15  # seconds; smaller corrections wait until a block is labelled for the last time


class Labeller:
    """Writes the activity network's decisions into the turn book."""

    def __init__(self, ticks: Rolling, clock: Clock, book: TurnBook, activity: Activity) -> None:
        self.unexplained = True  # the newest speech fits no known speaker
        self._ticks, self._clock, self._book, self._activity = ticks, clock, book, activity
        self._profiles: Profiles | None = None
        self._places_now: Floats = np.zeros(0)
        self._frontier = 0
        self._stale: set[int] = set()
        self._fixed = self._matured = 0  # numbers of blocks

    def use(self, profiles: Profiles | None, rethink: bool) -> None:
        """Label by these `profiles` from now on; if `rethink`, the whole horizon too."""
        self._profiles = profiles
        if profiles:
            self._places_now = profiles.places(self._ticks.end)
        if rethink:
            self._stale.update(range(self._fixed, math.ceil(self._frontier / BLOCK)))

    def advance(self, frontier: int, closing: bool) -> None:
        """Label the ticks up to `frontier`. If `closing`, no turn stays open."""
        first = max(self._fixed * BLOCK, self._frontier - _REVISED)
        self._frontier = max(self._frontier, frontier)
        region = self._clock.spans(first, self._frontier)
        self._book.frontier = region[-1][1] if region and not closing else math.inf
        explained = self._label(first, self._frontier, _TOLERANCE, self._places_now)
        speech = self._ticks.rows("local", first, self._ticks.end)[:, SHORT, SPEECH]
        self.unexplained = not self._profiles or bool(np.sum((speech > 0.5) & (explained < 0.7)) >= 5)

    def revise(self, blocks: int) -> None:
        """Label again up to this many of the blocks about which more is known by now, the newest first."""
        matured = max(0, self._ticks.end - LONG_WINDOW // 2) // BLOCK
        self._stale.update(range(self._matured, matured))
        self._matured = matured
        for block in sorted(self._stale)[::-1][:blocks]:
            self._label_block(block, _TOLERANCE)

    def fix(self, tick: float) -> int:
        """Label the blocks that end before `tick` for the last time. Returns the first tick that is still needed."""
        while (self._fixed + 1) * BLOCK <= tick and self._fixed * BLOCK < self._frontier:
            self._label_block(self._fixed, 0.02)
            self._fixed += 1
        return self._fixed * BLOCK - CONTEXT

    def _label_block(self, block: int, tolerance: float) -> None:
        self._stale.discard(block)
        if self._profiles:
            first, end = block * BLOCK, min((block + 1) * BLOCK, self._frontier)
            self._label(first, end, tolerance, self._profiles.places((first + end) // 2))

    def _label(self, first: int, end: int, tolerance: float, places: Floats) -> Floats:
        """Returns the probability of the likeliest speaker in each tick from `first` on, as far as was looked."""
        ticks, profiles, region = self._ticks, self._profiles, self._clock.spans(first, end)
        seen_first, seen_end = max(ticks.first, first - CONTEXT), min(ticks.end, end + CONTEXT)
        if not profiles or not region:
            return np.ones(1)
        if ticks.rows("audible", first, seen_end).any():
            shares = self._activity(ticks, seen_first, seen_end, profiles, places)
        else:
            shares = np.zeros((seen_end - seen_first, len(profiles.speakers) + COUNTS), np.float32)
        for speaker, runs in zip(profiles.speakers, _runs(margins(shares)), strict=True):
            clipped = ((max(first, seen_first + start), min(end, seen_first + stop)) for start, stop in runs)
            spans = [span for run in clipped for span in self._clock.spans(*run)]
            self._book.rewrite(speaker, (region[0][0], region[-1][1]), spans, tolerance)
        best: Floats = shares[first - seen_first :, :-COUNTS].max(axis=1)
        return best


def _runs(gains: Floats) -> list[list[tuple[float, float]]]:
    """For each column of `gains` (ticks, speakers), where it is positive, in fractions of ticks."""
    padded = np.concatenate([gains[:1], gains, gains[-1:]]).T.astype(np.float64)
    padded[:, [0, -1]] = -np.abs(padded[:, [0, -1]]) - 1e-9
    speakers, before = np.nonzero(np.diff(padded > 0))
    low, high = padded[speakers, before], padded[speakers, before + 1]
    crossings = (before - 0.5 + low / (low - high)).round(1)
    runs: list[list[tuple[float, float]]] = [[] for _ in padded]
    for speaker, (start, end) in zip(speakers[::2].tolist(), crossings.reshape(-1, 2).tolist(), strict=True):
        runs[speaker].append((start, end))
    return runs
