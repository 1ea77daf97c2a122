"""From what the front end heard to turns: segment, cut chunks, re-cluster, label."""

import math

import numpy as np

from live_aib.engine.clock import Clock
from live_aib.engine.clustering.judge import Judge
from live_aib.engine.clustering.memory import NOBODY, Memory
from live_aib.engine.clustering.roster import Roster
from live_aib.engine.clustering.rounds import Clustering
from live_aib.engine.describing.background import Background
from live_aib.engine.describing.chunks import ChunkCutter, MoreViews
from live_aib.engine.describing.places import Compass
from live_aib.engine.describing.voice import VoiceStream
from live_aib.engine.hearing.front_end import Heard
from live_aib.engine.labelling.activity import Activity
from live_aib.engine.labelling.labeller import Labeller
from live_aib.engine.labelling.profiles import Profiles
from live_aib.engine.labelling.turns import TurnBook
from live_aib.engine.rolling import Rolling
from live_aib.engine.segmentation.local_speakers import LocalSpeakers, Segment, no_votes
from live_aib.engine.stopwatch import Stopwatch
from live_aib.engine.ticks import TICK_FRAMES, TICK_RATE
from live_aib.events import Event
from live_aib.kernels.features import CEPSTRA
from live_aib.settings.engine import EngineSettings

_LONGEST_STRIDE = 30  # ticks; consecutive short windows must overlap
_STRIDES_PER_ROUND = 5
_SETTLING = 3  # ticks at a window's edge that are not yet cut into chunks
_RETHINK = 15 * TICK_RATE  # speech that must change speaker before the past is labelled again


def stride_ticks(latency: float) -> int:
    """Half of the latency is stride; the rest is left for looking ahead."""
    return min(_LONGEST_STRIDE, int(latency * TICK_RATE / 2 + 1e-6))


class Tracker:
    """Holds the session: its ticks within the horizon, its groups of chunks, its speakers and their turns."""

    def __init__(
        self, settings: EngineSettings, segment: Segment, more_views: MoreViews, judge: Judge, activity: Activity
    ) -> None:
        self.clock, self.stopwatch, self.ticks = Clock(), Stopwatch(), Rolling()
        self.memory = Memory(self.ticks)
        self._stride, self._horizon = stride_ticks(settings.latency), int(settings.horizon_seconds * TICK_RATE)
        self._look_ahead = float(np.clip(settings.latency - (self._stride + 1) / TICK_RATE, 0, 0.4))
        self._voices, self._background = VoiceStream(), Background()
        self._local_speakers = LocalSpeakers(self.ticks, segment)
        self._cutter = ChunkCutter(self.ticks, self._background, more_views)
        self._clustering = Clustering(self.memory, settings, judge)
        self._roster, self._book = Roster(), TurnBook()
        self._labeller = Labeller(self.ticks, self.clock, self._book, activity)
        self._compass = Compass(settings.geometry) if len(settings.geometry) > 1 else None
        self._clustered_chunks = self._clustered_tick = 0

    def hear(self, heard: Heard) -> None:
        """Take the next ticks."""
        with self.stopwatch("features"):
            count, audible = len(heard.levels), heard.audible
            cepstra = self._background.cepstra(heard.mel)
            self.ticks.append(
                **{name: getattr(heard, name) for name in ("patterns", "live_pairs", "onsets", "levels", "floors")},
                audible=audible,
                voices=self._voices(heard.mel, bool(audible.any())),
                cepstra=cepstra.reshape(count, TICK_FRAMES, CEPSTRA),
                posteriors=self._background.ubm.posteriors(cepstra).reshape(count, TICK_FRAMES, -1).mean(axis=1),
                local=no_votes(count),
            )

    def step(self, at: float, closing: bool = False, final: bool = False) -> list[Event]:
        """The events of the stride that ends `at` seconds. It is `closing` before a gap, and `final` at the end."""
        self._book.at, end = at, self.ticks.end
        if not end:
            return []
        with self.stopwatch("segmentation"):
            self._local_speakers.update(self.memory.live_pairs > 0, final)
        with self.stopwatch("clustering"):
            for chunk in self._cutter.cut(end if closing else end - _SETTLING, closing):
                self.memory.add(chunk)
            due = self._labeller.unexplained or end >= self._clustered_tick + _STRIDES_PER_ROUND * self._stride
            if (due and self.memory.chunks.end > self._clustered_chunks) or (final and len(self.memory)):
                self._recluster(final)
        with self.stopwatch("labelling"):
            self._labeller.advance(end if closing else min(end, self.clock.tick_at(at - self._look_ahead)), closing)
            needed = self._labeller.fix(math.inf if final else end - self._horizon)
            if not final:
                self._labeller.revise(1)
                for holder in (self.ticks, self.memory, self.clock):
                    holder.forget_before(needed)
        return self._book.take_events()

    def _recluster(self, final: bool) -> None:
        memory = self.memory
        changes = self._roster.match(self._clustering.find_people(final), memory.owners, memory.sums["ticks"])
        memory.owners = changes.owners
        self._clustering.fold()
        profiles = Profiles(memory, self._roster.speakers) if self._roster.speakers else None
        self._labeller.use(profiles, rethink=bool(changes.new or changes.gone) or changes.moved > _RETHINK)
        if profiles and self._compass:
            for speaker, place in zip(profiles.speakers, profiles.latest_places(), strict=True):
                if place.any():
                    self._book.locate(speaker, self._compass.bearing(place))
        for speaker, into in changes.gone.items():
            if into == NOBODY:
                self._book.withdraw(speaker)
            else:
                self._book.merge(speaker, into)
        self._clustered_chunks, self._clustered_tick = memory.chunks.end, self.ticks.end
