"""Small sessions written by hand."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from live_aib.events import FORMAT, SessionEnd, SessionStart, Speaker, Turn
from live_aib.session.log import SessionLog

# S2 interrupts S1, S3 interjects, and S1 follows S2.
TURNS = [("S1", 0.5, 4.0), ("S2", 3.0, 8.25), ("S3", 5.0, 5.5), ("S1", 9.0, 12.0)]

AWKWARD_NAMES = [
    "Zoë 山田 🎤",
    "<img src=x onerror=alert(1)> & </script><!--",
    '=SUM(A1), "quoted"; [bold]x[/] --> {\\an8} $title',
    "two\nlines\r\nand\ta tab \x1b[31m\x00",
    "../../NA",
]


def session_start(audio: Iterable[Path] = (), audio_channels: tuple[int, ...] = ()) -> SessionStart:
    return SessionStart(
        at=0,
        format=FORMAT,
        utc="2026-03-02T09:00:00.000+00:00",
        room="attic",
        channels=4,
        latency=1,
        audio=tuple(map(str, audio)),
        audio_channels=audio_channels,
    )


def write_session(
    folder: Path,
    turns: list[tuple[str, float, float]] = TURNS,
    names: Mapping[str, str] | None = None,
    start: SessionStart | None = None,
) -> Path:
    with SessionLog(folder) as log:
        log.append(start or session_start())
        for number, (speaker, first, last) in enumerate(turns):
            log.append(Turn(at=last, id=number, speaker=speaker, start=first, end=last, open=False))
        for speaker, name in (names or {}).items():
            log.append(Speaker(at=log.timeline.duration, speaker=speaker, name=name))
        log.append(SessionEnd(at=log.timeline.duration + 1))
    return folder
