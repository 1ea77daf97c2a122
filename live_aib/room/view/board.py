"""What the view knows of the session."""

from collections import deque

from live_aib.events import Channel, Event, Gap, Retract, SessionStart, Stats, Turn
from live_aib.timeline import Timeline

MEMORY_SECONDS = 600  # more than the widest lane shows


class Board:
    """A timeline with its last minutes at hand, so that drawing costs the same in the eighth hour as in the first."""

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        self.timeline = Timeline()
        self.recent_turns: dict[int, Turn] = {}
        self.recent_gaps: deque[Gap] = deque(maxlen=200)
        self.verdicts: dict[int, str] = {}  # of the channels that are not ok
        self.last_spoke: dict[str, float] = {}
        self.stats: Stats | None = None

    def apply(self, event: Event) -> None:
        match event:
            case SessionStart():
                self._clear()
            case Turn():
                self.recent_turns[event.id] = event
                self.last_spoke[event.speaker] = max(event.end, self.last_spoke.get(event.speaker, 0.0))
            case Retract():
                self.recent_turns.pop(event.id, None)
            case Gap():
                self.recent_gaps.append(event)
            case Channel(verdict="ok"):
                self.verdicts.pop(event.channel, None)
            case Channel():
                self.verdicts[event.channel] = event.verdict
            case Stats():
                self.stats = event
                oldest = event.at - MEMORY_SECONDS
                self.recent_turns = {turn.id: turn for turn in self.recent_turns.values() if turn.end > oldest}
        self.timeline.apply(event)
