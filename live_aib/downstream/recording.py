"""Finding the recording that a session was made from."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from live_aib.errors import LiveAibError
from live_aib.events import SessionStart

if TYPE_CHECKING:
    from live_aib.audio.files import Recording


def audio_paths(folder: Path, start: SessionStart | None) -> list[Path]:
    """Where the session says that its recording is."""
    return [folder / path for path in start.audio] if start else []


def has_audio(folder: Path, start: SessionStart | None) -> bool:
    paths = audio_paths(folder, start)
    return bool(paths) and all(path.is_file() for path in paths)


def open_recording(folder: Path, start: SessionStart | None) -> Recording:
    """The channels that the session heard."""
    from live_aib.audio.files import Recording  # the text exports need no decoder

    if not start or not start.audio:
        raise LiveAibError(f"{folder} has no audio: only sessions made from files or with --record do")
    paths = audio_paths(folder, start)
    for path in paths:
        if not path.is_file():
            raise LiveAibError(f"the session's recording {path} is gone; put it, or a link to it, back there")
    return Recording(paths, ",".join(map(str, start.audio_channels)) or "auto")
