"""Reading RTTM and UEM files."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from live_aib.errors import LiveAibError

_OTHER_RTTM_TYPES = frozenset(
    {"SPKR-INFO", "SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH"}
    | {"FILLER", "EDIT", "IP", "SU", "CB", "A/P"}
)
_RTTM_LINE = "SPEAKER RECORDING 1 START DURATION <NA> <NA> NAME <NA> <NA>"
_UEM_LINE = "RECORDING 1 START END"


class Label(NamedTuple):
    """A stretch of a recording in seconds, and who speaks in it. A UEM region has no speaker."""

    start: float
    end: float
    speaker: str = ""


def read_rttm(path: Path) -> dict[str, list[Label]]:
    """The turns of each recording that the file names."""
    turns: dict[str, list[Label]] = {}
    for where, fields in _rows(path):
        kind = fields[0].upper()
        if kind in _OTHER_RTTM_TYPES:
            continue
        # A number in the sixth field means that a space in the recording's id has shifted the times.
        if kind != "SPEAKER" or len(fields) < 8 or fields[5][0].isdigit():
            raise _malformed(where, fields, _RTTM_LINE)
        start, duration = _seconds(where, fields[3]), _seconds(where, fields[4])
        # A name typed with spaces stays whole, and a remark after the last field is no part of it.
        last = max((index for index in range(8, len(fields)) if fields[index] == "<NA>"), default=len(fields) - 1)
        speaker = " ".join(fields[7 : last - 1]) or fields[7]
        turns.setdefault(fields[1], []).append(Label(start, start + duration, speaker))
    return turns


def read_uem(path: Path) -> dict[str, list[Label]]:
    """The regions to score in each recording that the file names."""
    regions: dict[str, list[Label]] = {}
    for where, fields in _rows(path):
        if len(fields) != 4:
            raise _malformed(where, fields, _UEM_LINE)
        start, end = _seconds(where, fields[2]), _seconds(where, fields[3])
        if end < start:
            raise LiveAibError(f"{where}: the region ends before it starts; write {_UEM_LINE}")
        regions.setdefault(fields[0], []).append(Label(start, end))
    return regions


def _rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    """The place and the fields of each line that is neither blank nor a comment."""
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise LiveAibError(f"cannot read {path}: {error.strerror}; check the path") from error
    except UnicodeError as error:
        raise LiveAibError(f"{path} is not Unicode text; save it as UTF-8") from error
    for number, line in enumerate(text.splitlines(), 1):
        fields = line.lstrip("\ufeff").split()  # files joined with `cat` keep their byte-order marks
        if fields and not fields[0].startswith((";", "#")):
            yield f"{path}, line {number}", fields


def _seconds(where: str, field: str) -> float:
    try:
        if 0 <= (seconds := float(field)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise LiveAibError(f"{where}: {field[:40]!r} is not a time; write seconds from 0 up, such as 12.5")


def _malformed(where: str, fields: list[str], layout: str) -> LiveAibError:
    return LiveAibError(f"{where}: expected the fields {layout}, but found {' '.join(fields)[:100]!r}")
