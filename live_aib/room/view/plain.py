"""The view without a terminal: a line for each thing that happens."""

from collections.abc import Callable

from live_aib.events import Channel, Event, Gap, Merge, Retract, SessionEnd, SessionStart, Speaker, Stats, Turn
from live_aib.room.status import Status
from live_aib.room.view.text import clock, printable
from live_aib.timeline import Timeline

_NOTABLE_LAG_SECONDS = 2.0


class PlainView:
    def __init__(self, status: Status, write: Callable[[str], None]) -> None:
        self.status, self._write = status, write
        self._timeline = Timeline()
        self._speaking: set[str] = set()

    def take(self, event: Event) -> None:
        if isinstance(event, SessionStart):
            self._timeline, self._speaking = Timeline(), set()
        news = self._describe(event)
        self._timeline.apply(event)
        if isinstance(event, Turn | Retract):
            starts = isinstance(event, Turn) and event.open and event.speaker not in self._speaking
            self._speaking = set(self._timeline.speaking)
            news = f"{self._timeline.label(event.speaker)} speaks" if isinstance(event, Turn) and starts else ""
        if news:
            self.tell(f"{clock(event.at):>7}  {news}")
        if isinstance(event, SessionEnd):
            total = sum(self._timeline.talk_times.values()) or 1.0
            for speaker, seconds in self._timeline.talk_times.items():
                self.tell(f"{'':7}  {clock(seconds):>7} {seconds / total:4.0%}  {self._timeline.label(speaker)}")

    def tell(self, notice: str) -> None:
        self._write(printable(notice) + "\n")

    def _describe(self, event: Event) -> str:
        """What `event` changes, if a reader would want to know."""
        timeline = self._timeline
        match event:
            case SessionStart():
                where = f", written to {self.status.folder}" if self.status.folder else ""
                return f"Session {event.session} begins in the room {event.room}{where}"
            case Speaker() if event.speaker not in timeline.talk_times:
                return f"New speaker {event.speaker}" + (
                    "" if event.bearing is None else f" at {event.bearing:.0f} deg"
                )
            case Speaker() if event.name is not None and event.name != timeline.names.get(event.speaker, ""):
                return f"{event.speaker} is {event.name or 'unnamed'}"
            case Merge():
                return f"{timeline.label(event.speaker)} and {timeline.label(event.into)} are one person"
            case Gap():
                return f"No audio for {event.end - event.start:.2f} s from {clock(event.start)}: {event.reason}"
            case Channel():
                return f"Channel {event.channel}: {event.verdict}"
            case Stats() if event.lag > _NOTABLE_LAG_SECONDS:
                return f"{event.lag:.1f} s behind the source, at a real-time factor of {event.rtf:.2f}"
            case SessionEnd():
                return ending(timeline, self.status)
        return ""


def ending(timeline: Timeline, status: Status) -> str:
    speakers = len(timeline.speakers)
    where = f"; it is in {status.folder}" if status.folder else ""
    return f"The session ended with {speakers or 'no'} speaker{'s' * (speakers != 1)}{where}"
