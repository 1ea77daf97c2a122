"""From ticks, which count only the audio that arrived, to the session's seconds, which count gaps too."""

import math
from dataclasses import dataclass

from live_aib.engine.ticks import TICK_RATE

Span = tuple[float, float]


@dataclass
class _Stretch:
    first_tick: int
    start: float
    end: float = math.inf


class Clock:
    """Knows where each unbroken stretch of audio lies."""

    def __init__(self) -> None:
        self._stretches = [_Stretch(0, 0.0)]

    def interrupt(self, tick: int, start: float, end: float) -> None:
        """The audio from `start` to `end` seconds was lost, and `tick` is the first after it."""
        self._stretches[-1].end = start
        if self._stretches[-1].first_tick == tick:
            self._stretches.pop()
        self._stretches.append(_Stretch(tick, end))

    def stop(self, seconds: float) -> None:
        """The audio ends here, within its last tick."""
        self._stretches[-1].end = seconds

    def tick_at(self, seconds: float) -> int:
        """The tick under way at `seconds`, or the first of the present stretch if that began later."""
        stretch = self._stretches[-1]
        return stretch.first_tick + max(0, int((seconds - stretch.start) * TICK_RATE + 1e-6))

    def spans(self, first: float, end: float) -> list[Span]:
        """The seconds from tick `first` to tick `end`, in one span for each stretch that they touch."""
        spans = []
        for stretch in reversed(self._stretches):
            start = stretch.start + max(0, first - stretch.first_tick) / TICK_RATE
            stop = min(stretch.end, stretch.start + (end - stretch.first_tick) / TICK_RATE)
            if round(start, 3) < round(stop, 3):
                spans.append((round(start, 3), round(stop, 3)))
            if stretch.first_tick <= first:
                break
        return spans[::-1]

    def forget_before(self, tick: int) -> None:
        """Let go of the stretches that ended before `tick`."""
        while len(self._stretches) > 1 and self._stretches[1].first_tick <= tick:
            del self._stretches[0]
