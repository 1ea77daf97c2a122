"""The labelled recordings in a file or folder, and which of them is which in another collection."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from live_aib.archive.finding import names_of, walk
from live_aib.archive.labels import Label, read_rttm, read_uem
from live_aib.errors import LiveAibError
from live_aib.session.folder import load_timeline
from live_aib.session.log import EVENTS
from live_aib.session.rttm import RTTM

Reader = Callable[[Path], dict[str, list[Label]]]


@dataclass(frozen=True)
class Labelled:
    """One recording's turns or regions. `ids` are the names that it may go by, the most telling first."""

    name: str
    ids: tuple[str, ...]
    labels: list[Label]
    source: Path  # the file, or the session folder


def load_turns(path: Path) -> list[Labelled]:
    """From an RTTM file or a session folder, or from all of those below a folder."""
    if path.name in (RTTM, EVENTS) and (path.parent / EVENTS).is_file():
        path = path.parent
    return _load(path, ".rttm", read_rttm)


def load_regions(path: Path) -> list[Labelled]:
    """From a UEM file, or from all those below a folder."""
    return _load(path, ".uem", read_uem)


def is_one_recording(path: Path, found: Sequence[Labelled]) -> bool:
    """Whether the user pointed at a recording, and not at a collection that happens to have one."""
    return len(found) == 1 and (not path.is_dir() or found[0].source == path)


def recording_ids(place: Path) -> tuple[str, ...]:
    """The `ids` of a recording that is named after `place`. RTTM has underscores for its spaces."""
    name, longer = names_of(place)
    return longer, name, "_".join(name.split())


def match(
    wanted: Sequence[Sequence[str]], offered: Sequence[Labelled], *, alone: bool = False
) -> list[Labelled | None]:
    """For each list of ids, the recording that shares one, and each at most once. Namesakes are never guessed at.

    With `alone`, one wanted and one offered belong together whatever their names.
    """
    if alone and len(wanted) == len(offered) == 1:
        return [offered[0]]
    holders: dict[str, set[int]] = defaultdict(set)
    for index, labelled in enumerate(offered):
        for key in labelled.ids:
            holders[key].add(index)
    pairs: dict[int, int] = {}
    for rank in range(max(map(len, wanted), default=0)):
        open_ids = {index: ids[rank] for index, ids in enumerate(wanted) if index not in pairs and rank < len(ids)}
        askers, taken = Counter(open_ids.values()), set(pairs.values())
        for index, key in open_ids.items():
            candidates = sorted(holders[key] - taken)
            # A recording of that very name comes before one that only mentions it.
            candidates = [other for other in candidates if offered[other].name == key] or candidates
            if candidates and max(len(candidates), askers[key]) > 1:
                sources = " and ".join(str(offered[other].source) for other in candidates[:2])
                raise LiveAibError(f"several recordings are called {key!r} (see {sources}); give narrower folders")
            if candidates:
                pairs[index] = candidates[0]
                taken.add(candidates[0])
    return [offered[pairs[index]] if index in pairs else None for index in range(len(wanted))]


def _load(path: Path, suffix: str, read: Reader) -> list[Labelled]:
    found = list(_below(path, suffix, read) if path.is_dir() else _in_file(path, read))
    # Tools often write one id, such as "audio", into every file; that names nothing.
    inner = Counter(labelled.ids[-1] for labelled in found)
    return [replace(one, ids=one.ids[:-1] or one.ids) if inner[one.ids[-1]] > 1 else one for one in found]


def _below(top: Path, suffix: str, read: Reader) -> Iterator[Labelled]:
    for folder, names in walk(top):
        if suffix == ".rttm" and _is_session(names):
            yield _session(folder)
            continue
        for file in (folder / name for name in names if name.lower().endswith(suffix)):
            exported = suffix == ".rttm" and (file.with_suffix("") / RTTM).is_file()  # beside its own session
            if not exported:
                yield from _in_file(file, read)


def _is_session(names: Sequence[str]) -> bool:
    return EVENTS in names or [name for name in names if name.endswith(".rttm")] == [RTTM]


def _session(folder: Path) -> Labelled:
    if (folder / RTTM).is_file():
        turns = read_rttm(folder / RTTM)
        if len(turns) > 1:
            raise LiveAibError(f"{folder / RTTM} holds several recordings; give it another name")
    else:
        turns = {folder.name: [Label(turn.start, turn.end, turn.speaker) for turn in load_timeline(folder).turns]}
    return _named(folder if folder.name not in ("", "..") else folder.resolve(), turns, folder)


def _in_file(file: Path, read: Reader) -> list[Labelled]:
    """A file of one recording is named after the file first, and one of several after the ids in its lines."""
    recordings = read(file)
    if len(recordings) > 1:
        return [Labelled(name, (name,), labels, file) for name, labels in recordings.items()]
    return [_named(file.with_suffix(""), recordings, file)]


def _named(place: Path, recording: dict[str, list[Label]], source: Path) -> Labelled:
    inner_id, labels = next(iter(recording.items()), (place.name, []))
    return Labelled(place.name, (*recording_ids(place.absolute()), inner_id), labels, source)
