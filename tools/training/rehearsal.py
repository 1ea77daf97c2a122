"""Replays a meeting stored by `hear_meetings` through the fitted part of the engine."""

from pathlib import Path

import numpy as np

from live_aib.engine.activity import Activity
from live_aib.engine.counting import Judge
from live_aib.engine.front_end import TICK_FRAMES, TICK_RATE, Heard
from live_aib.engine.segmenter import LONG_WINDOW, SHORT_WINDOW
from live_aib.engine.tracker import Tracker, stride_ticks
from live_aib.events import Event
from live_aib.kernels.jit import Floats
from live_aib.settings.engine import EngineSettings
from tools.training.colours import draw_colours
from tools.training.hear_meetings import WINDOW_STEPS


class Rehearsal:
    """`truth` (ticks, talkers) holds the share of each tick in which each talker spoke."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as stored:
            self._stored = dict(stored)
        self.turns, self.channels = self._stored["turns"], int(self._stored["channels"])
        self.ticks = len(self._stored["levels"]) // WINDOW_STEPS[LONG_WINDOW] * WINDOW_STEPS[LONG_WINDOW]
        spoken = np.zeros((self.ticks * 10, int(self.turns[:, 2].max()) + 1), np.float32)
        for start, end, talker in self.turns:
            spoken[int(start * 10 * TICK_RATE) : int(end * 10 * TICK_RATE), int(talker)] = 1
        self.truth = spoken.reshape(self.ticks, 10, -1).mean(axis=1)

    def recolour(self, rng: np.random.Generator) -> None:
        """Let some talkers sound different for a while, as when they turn away. Each recording has but one colour."""
        shares = self.truth / np.maximum(1, self.truth.sum(axis=1, keepdims=True))
        for share in shares.T[rng.random(shares.shape[1]) < 0.4]:
            spells = np.searchsorted(np.sort(rng.integers(self.ticks, size=rng.integers(1, 4))), np.arange(self.ticks))
            colours = rng.uniform(1, 2.2) * draw_colours(3, rng)[spells % rng.integers(2, 4)] * share[:, None]
            self._stored["mel"][: self.ticks * TICK_FRAMES] += colours.repeat(TICK_FRAMES, axis=0)

    def run(self, settings: EngineSettings, judge: Judge, activity: Activity) -> list[Event]:
        """The session's events. While it runs, `tracker` can be looked into."""
        self.tracker = Tracker(settings, self._segment, lambda ticks: {}, judge, activity)
        events, stride, stored = [], stride_ticks(settings.latency), self._stored
        for first in range(0, self.ticks, stride):
            end = first + stride
            patterns, mel = stored["patterns"][first:end], stored["mel"][first * TICK_FRAMES : end * TICK_FRAMES]
            live_pairs = np.ones((stride, patterns.shape[1] // 2), bool)
            ranges = (stored[name][first:end] for name in ("onsets", "levels", "floors"))
            self.tracker.hear(Heard(stored["beam"], mel, patterns, live_pairs, *ranges))
            events += self.tracker.step(end / TICK_RATE)
        return events + self.tracker.step(self.ticks / TICK_RATE, closing=True, final=True)

    def _segment(self, first: int, end: int) -> Floats:
        length = LONG_WINDOW if end - first > SHORT_WINDOW else SHORT_WINDOW
        window: Floats = self._stored[f"windows{length}"][end // WINDOW_STEPS[length] - 1, first - end :]
        return window
