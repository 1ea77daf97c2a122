"""The one RTTM writer."""

import re
from pathlib import Path

from live_aib.timeline import Timeline

RTTM = "turns.rttm"

# Readers built on pandas take these for missing values.
_MISSING = re.compile(r"<NA>|#?N/?A|n/a|null|NULL|None|-?nan|-?NaN|-?1\.#(IND|QNAN)")


def rttm_text(timeline: Timeline, file_id: str) -> str:
    """One line for each turn, with names where speakers have them."""
    turns, file_id = timeline.turns, _field(file_id)
    labels = _labels(timeline, {turn.speaker for turn in turns})
    lines = []
    for turn in turns:
        start, end = round(turn.start, 3), round(turn.end, 3)  # rounded first, so that neighbours never overlap
        lines.append(f"SPEAKER {file_id} 1 {start:.3f} {end - start:.3f} <NA> <NA> {labels[turn.speaker]} <NA> <NA>\n")
    return "".join(lines)


def write_rttm(folder: Path, timeline: Timeline) -> None:
    """Replace the folder's `turns.rttm` in one step. The file id is the folder's name."""
    draft = folder / f".{RTTM}.part"
    try:
        draft.write_bytes(rttm_text(timeline, folder.resolve().name).encode())
        draft.replace(folder / RTTM)
    finally:
        draft.unlink(missing_ok=True)


def _field(text: str) -> str:
    """White space splits RTTM's fields, and to some readers a double quote joins them."""
    field = "".join(c if c.isprintable() and not c.isspace() else "_" for c in text).replace('"', "'")
    return f"{field}_" if not field or _MISSING.fullmatch(field) else field


def _labels(timeline: Timeline, speakers: set[str]) -> dict[str, str]:
    """A different label for each speaker, even if their names are alike."""
    labels = {speaker: _field(speaker) for speaker in speakers - timeline.names.keys()}
    for speaker in sorted(speakers & timeline.names.keys()):
        label = _field(timeline.names[speaker])
        while label in labels.values():
            label += f"_{_field(speaker)}"
        labels[speaker] = label
    return labels
