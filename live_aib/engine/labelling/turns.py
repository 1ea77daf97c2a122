"""The published timeline, and the fewest events that bring it up to date."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable

from live_aib.engine.clock import Span
from live_aib.events import Event, Merge, Retract, Speaker, Turn

_SHORTEST = 0.1  # seconds, for a closed turn
_MOVED = 12.0  # degrees


class TurnBook:
    """Speakers are known by number here. One gets an id, and is announced, with their first turn."""

    def __init__(self) -> None:
        self.at = 0.0  # of the events to come
        self.frontier = math.inf  # a turn that reaches it is open
        self._turns: dict[int, list[Turn]] = defaultdict(list)
        self._ids: dict[int, str] = {}
        self._bearings: dict[int, float] = {}
        self._count = 0
        self._events: list[Event] = []

    def take_events(self) -> list[Event]:
        """All that has changed since the last call."""
        events, self._events = self._events, []
        return events

    def rewrite(self, speaker: int, region: Span, spans: list[Span], tolerance: float) -> None:
        """Within `region`, `speaker` spoke in `spans`. A boundary that moves less than `tolerance` is no news."""
        turns, (start, end) = self._turns[speaker], region
        first = bisect_left(turns, start, key=lambda turn: turn.end)
        last = bisect_right(turns, end, key=lambda turn: turn.start)
        old = turns[first:last]
        before = [(turn.start, start) for turn in old if turn.start < start]
        after = [(end, turn.end) for turn in old if turn.end > end]
        turns[first:last] = self._replace(speaker, old, _union([*before, *spans, *after]), tolerance)

    def merge(self, speaker: int, into: int) -> None:
        """Two were one."""
        if speaker in self._ids:
            self._announce(into)
            old = sorted(self._turns.pop(speaker) + self._turns[into], key=lambda turn: turn.start)
            self._turns[into] = self._replace(into, old, _union((turn.start, turn.end) for turn in old), 0)
            self._events.append(Merge(at=self.at, speaker=self._ids[speaker], into=self._ids[into]))

    def withdraw(self, speaker: int) -> None:
        """That was nobody."""
        self._replace(speaker, self._turns.pop(speaker, []), [], 0)

    def locate(self, speaker: int, bearing: float) -> None:
        """Publish the speaker's `bearing` if it is their first or they have moved."""
        if speaker not in self._bearings or abs((bearing - self._bearings[speaker] + 180) % 360 - 180) >= _MOVED:
            self._bearings[speaker] = bearing
            if speaker in self._ids:
                self._describe(speaker)

    def _announce(self, speaker: int) -> str:
        if speaker not in self._ids:
            self._ids[speaker] = f"S{len(self._ids) + 1}"
            self._describe(speaker)
        return self._ids[speaker]

    def _describe(self, speaker: int) -> None:
        bearing = self._bearings.get(speaker)
        self._events.append(Speaker(at=self.at, speaker=self._ids[speaker], name=None, bearing=bearing))

    def _replace(self, speaker: int, old: list[Turn], spans: list[Span], tolerance: float) -> list[Turn]:
        """Publish the change from the turns `old` to `spans`, both in order, and return the turns that now stand."""
        spans = [(start, end) for start, end in spans if end - start > _SHORTEST - 1e-6 or end >= self.frontier]
        standing: list[Turn] = []
        grown: list[Turn] = []
        changed: list[Turn] = []
        added: list[Turn] = []
        unused = old[::-1]
        for index, (start, end) in enumerate(spans):
            who, is_open, touched = self._announce(speaker), end >= self.frontier, []
            while unused and unused[-1].start < end:
                touched.append(unused.pop())
            heir = max(touched, key=lambda turn: min(turn.end, end) - max(turn.start, start), default=None)
            heir = heir if heir and heir.end > start else None
            self._events += [Retract(at=self.at, id=turn.id) for turn in touched if turn is not heir]
            if heir and (heir.speaker, heir.open) == (who, is_open):
                slack = 0 if is_open else tolerance
                clear = (not standing or standing[-1].end < heir.start) and all(
                    heir.end < later for later, _ in spans[index + 1 : index + 2]
                )
                if clear and max(abs(heir.start - start), abs(heir.end - end)) <= slack:
                    standing.append(heir)
                    continue
            self._count += heir is None
            turn = Turn(
                at=self.at, id=heir.id if heir else self._count, speaker=who, start=start, end=end, open=is_open
            )
            (added if not heir else grown if end > heir.end else changed).append(turn)
            standing.append(turn)
        # In this order one speaker's turns never overlap, not even between two events.
        self._events += [*(Retract(at=self.at, id=turn.id) for turn in unused), *changed, *grown[::-1], *added]
        return standing


def _union(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in spans:
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined
