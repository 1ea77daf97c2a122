"""The fold from events to who spoke when."""

from collections.abc import Iterable

from live_aib.events import Event, Gap, Merge, Retract, SessionEnd, SessionStart, Speaker, Turn


class Timeline:
    """A session as it stands after the events applied so far."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.start: SessionStart | None = None
        self.finished = False
        self.duration = 0.0
        self.gaps: list[Gap] = []
        self.names: dict[str, str] = {}
        self.bearings: dict[str, float] = {}
        self.talk_times: dict[str, float] = {}  # of every speaker not merged away, in order of appearance
        self._turns: dict[int, Turn] = {}
        self._open: dict[int, Turn] = {}
        self._merged: dict[str, str] = {}
        for event in events:
            self.apply(event)

    def apply(self, event: Event) -> None:
        """Take one more event into account, in constant time."""
        self.duration = max(self.duration, event.at)
        match event:
            case Turn():
                self._remove(event.id)
                self._turns[event.id] = event
                if event.open:
                    self._open[event.id] = event
                self.talk_times[event.speaker] = self.talk_times.get(event.speaker, 0.0) + event.end - event.start
            case Retract():
                self._remove(event.id)
            case Speaker():
                self._describe(self.resolve(event.speaker), event)
            case Merge():
                self._merged[event.speaker] = event.into
                self.talk_times.pop(event.speaker, None)
                self.bearings.pop(event.speaker, None)
                if name := self.names.pop(event.speaker, None):
                    self.names.setdefault(event.into, name)
            case Gap():
                self.gaps.append(event)
            case SessionStart():
                self.start = event
            case SessionEnd():
                self.finished = True

    @property
    def turns(self) -> list[Turn]:
        """Every turn, in order of start."""
        return sorted(self._turns.values(), key=lambda turn: (turn.start, turn.end, turn.id))

    @property
    def speakers(self) -> list[str]:
        """The speakers' ids, in order of appearance. Once it is finished, only those who have a turn."""
        heard = {turn.speaker for turn in self._turns.values()} if self.finished else self.talk_times
        return [speaker for speaker in self.talk_times if speaker in heard]

    @property
    def speaking(self) -> list[str]:
        """Who speaks now."""
        return [turn.speaker for turn in self._open.values()]

    def resolve(self, speaker: str) -> str:
        """The id that `speaker` goes by after merges."""
        while speaker in self._merged:
            speaker = self._merged[speaker]
        return speaker

    def label(self, speaker: str) -> str:
        """The speaker's name, or the id while there is none."""
        return self.names.get(speaker, speaker)

    def _describe(self, speaker: str, event: Speaker) -> None:
        self.talk_times.setdefault(speaker, 0.0)
        if event.name:
            self.names[speaker] = event.name
        elif event.name is not None:
            self.names.pop(speaker, None)
        if event.bearing is not None:
            self.bearings[speaker] = event.bearing

    def _remove(self, turn_id: int) -> None:
        self._open.pop(turn_id, None)
        turn = self._turns.pop(turn_id, None)
        if turn and turn.speaker in self.talk_times:
            self.talk_times[turn.speaker] = max(0.0, self.talk_times[turn.speaker] - (turn.end - turn.start))
