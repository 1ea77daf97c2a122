"""Finding the recordings among the files and folders that a user gives."""

import fnmatch
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from live_aib.errors import LiveAibError

STDIN = Path("-")
ORIGIN = "origin.json"  # marks a session folder as made by `diarize`

_AUDIO = re.compile(
    r"\.(wav|wave|bwf|rf64|w64|flac|og[gav]|opus|spx|mp[23]|m4[abv]|aac|ac3|aif[cf]?|caf|au|sph|wma|wv|ape|amr"
    r"|mp4|mov|mk[av]|webm|avi|wmv|mpe?g|m2?ts|ts|mxf|flv|3gp)",
    re.IGNORECASE,
)
_NAMELESS_FOLDERS = {"audio", "wav", "wavs", "flac"}  # as in the AMI corpus, whose meetings are ES2002a/audio/
_SYSTEM_FOLDERS = {"lost+found", "System Volume Information", "$RECYCLE.BIN", "__MACOSX"}


class Found(NamedTuple):
    """A recording's files, and the path, without an ending, that it is named after."""

    files: tuple[Path, ...]
    place: Path


def names_of(place: Path) -> tuple[str, str]:
    """A recording's name, and the longer one that tells it from a namesake in another folder."""
    return place.name, f"{place.parent.name}-{place.name}"


def find_recordings(paths: Iterable[Path], array: str | None = None) -> list[Found]:
    """Each file that is named, and the audio below each folder. With `array`, a folder's matching files are one.

    Whether they can be read is left to their jobs, so that a broken one stops no other.
    """
    if array is not None and "/" in array:
        raise LiveAibError(f"--array matches the names of files, not folders; try {array.rpartition('/')[2]!r}")
    found: list[Found] = []
    arrays: dict[Path, list[Path]] = defaultdict(list)
    seen: set[Path] = set()
    for path in paths:
        if path == STDIN:
            found.append(Found((STDIN,), Path.cwd() / "stdin"))
            continue
        path = Path(os.path.abspath(path))  # noqa: PTH100 - a link keeps its own name
        for file in _audio_below(path, array) if path.is_dir() else [path]:
            if (identity := Path(os.path.realpath(file.parent), file.name)) in seen:
                continue
            seen.add(identity)
            if array and fnmatch.fnmatch(file.name, array):
                arrays[file.parent].append(file)
            else:
                found.append(Found((file,), file.parent / (file.stem if file.stem.strip(".") else file.name)))
    for folder, files in arrays.items():
        place = folder.parent if folder.name.lower() in _NAMELESS_FOLDERS else folder
        found.append(Found(tuple(sorted(files, key=_counting_order)), place))
    if not found:
        wanted = f"file matches {array!r}" if array else "audio or video file lies"
        raise LiveAibError(f"no {wanted} in or below the folders given; check them, or name the files")
    return found


def walk(top: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder from `top` down, once, with its files' names. Links are followed, and hidden names left out."""

    def refuse(error: OSError) -> None:
        raise LiveAibError(f"cannot look into {error.filename}: {error.strerror}; mend that, or give other folders")

    seen: set[str] = set()
    for folder, folders, files in os.walk(top, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _SYSTEM_FOLDERS)
        yield Path(folder), sorted(name for name in files if not name.startswith("."))


def _audio_below(top: Path, array: str | None) -> Iterator[Path]:
    for folder, names in walk(top):
        if ORIGIN not in names:
            matching = fnmatch.filter(names, array) if array else names
            yield from (folder / name for name in matching if _AUDIO.fullmatch(Path(name).suffix))


def _counting_order(file: Path) -> list[tuple[int, str]]:
    """mic2 before mic10, as a geometry and --channels count them."""
    return [(int(digits or -1), text) for digits, text in re.findall(r"(\d+)|(\D+)", file.name)]
