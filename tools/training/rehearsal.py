"""Replays a meeting stored by `hear_meetings` through the fitted part of the engine."""

from pathlib import Path

import numpy as np

from live_aib.engine.clustering.judge import Judge
from live_aib.engine.hearing.front_end import Heard
from live_aib.engine.labelling.activity import Activity
from live_aib.engine.ticks import TICK_FRAMES, TICK_RATE
from live_aib.engine.tracker import Tracker, stride_ticks
from live_aib.events import Event
from live_aib.settings.engine import EngineSettings
from tools.training.colours import draw_colours


class Rehearsal:
    """`truth` (ticks, talkers) holds the share of each tick in which each talker spoke."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as stored:
            self._stored = dict(stored)
        self.turns, self.channels = self._stored["turns"], int(self._stored["channels"])
        self.ticks = len(self._stored["levels"])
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

    def run(self, judge: Judge, activity: Activity, **changes: object) -> list[Event]:
        """The session's events, with these `changes` to the settings. While it runs, `tracker` can be looked into."""
        stored, events = self._stored, []
        settings = EngineSettings(latency=float(stored["latency"]), **changes)
        windows, stride = iter(np.split(stored["windows"], stored["window_ends"])), stride_ticks(settings.latency)
        self.tracker = Tracker(settings, lambda *_: next(windows), lambda ticks: {}, judge, activity)
        for first in range(0, self.ticks, stride):
            end = min(first + stride, self.ticks)
            mel = stored["mel"][first * TICK_FRAMES : end * TICK_FRAMES]
            columns = (stored[name][first:end] for name in ("patterns", "live_pairs", "onsets", "levels", "floors"))
            self.tracker.hear(Heard(stored["beam"], mel, *columns))
            events += self.tracker.step(end / TICK_RATE, closing=end == self.ticks, final=end == self.ticks)
        return events
