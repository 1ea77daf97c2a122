"""The formats' names and file endings. Apart from their writers, so that `--help` need not import those."""

from collections.abc import Mapping
from pathlib import Path

EXPORTS = {
    "rttm": ".rttm",
    "json": ".json",
    "csv": ".csv",
    "vtt": ".vtt",
    "audacity": ".txt",
    "eaf": ".eaf",
    "textgrid": ".TextGrid",
    "seglst": ".seglst.json",
    "html": ".html",
}
SOUNDS = ("audio", "clips")
TRANSCRIPTS = {"json": ".json", "srt": ".srt", "vtt": ".vtt", "txt": ".txt", "seglst": ".seglst.json"}


def format_of(path: Path | None, endings: Mapping[str, str]) -> str | None:
    """The format whose ending matches most of the file's name."""
    matches = [format for format, ending in endings.items() if path and path.name.lower().endswith(ending.lower())]
    return max(matches, key=lambda format: len(endings[format]), default=None)
