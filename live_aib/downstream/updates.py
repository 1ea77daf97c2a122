"""What the page is told: the whole meeting once, then what each batch of events changed."""

from collections.abc import Iterable
from pathlib import Path

from live_aib.downstream.text import distinct_labels
from live_aib.events import Retract, Turn
from live_aib.session.log import LogReader
from live_aib.timeline import Timeline

Update = dict[str, object]


def snapshot(timeline: Timeline, title: str, *, audible: bool = False) -> Update:
    """The whole meeting. It holds no path, since an exported page is made to be passed on."""
    return _update(timeline, title, audible, timeline.turns) | {"complete": True}


class Follower:
    """Follows a session's log for one page."""

    def __init__(self, folder: Path, title: str) -> None:
        self._title = title
        self._log = LogReader(folder)
        self.timeline = Timeline(self._log)

    def changes(self, *, audible: bool) -> Update | None:
        """What has happened since the last call, if anything."""
        events = self._log.read_new()
        for event in events:
            self.timeline.apply(event)
        latest = {event.id: event for event in events if isinstance(event, Turn | Retract)}
        return _update(self.timeline, self._title, audible, latest.values()) if events else None


def _update(timeline: Timeline, title: str, audible: bool, changes: Iterable[Turn | Retract]) -> Update:
    turns, retracted = [], []
    for change in changes:
        if isinstance(change, Turn):
            turns.append((change.id, change.speaker, round(change.start, 3), round(change.end, 3)))
        else:
            retracted.append(change.id)
    speakers = [
        {
            "id": speaker,
            "name": timeline.names.get(speaker),
            "label": label,
            "bearing": timeline.bearings.get(speaker),
            "speaking": speaker in timeline.speaking,
        }
        for speaker, label in distinct_labels(timeline).items()
    ]
    about = {
        "title": title,
        "room": timeline.start.room if timeline.start else None,
        "utc": timeline.start.utc if timeline.start else None,
        "duration": timeline.duration,
        "finished": timeline.finished,
        "audible": audible,
        "speakers": speakers,
        "gaps": [{"start": gap.start, "end": gap.end, "reason": gap.reason} for gap in timeline.gaps],
    }
    return {"about": about, "turns": turns, "retracted": retracted}
