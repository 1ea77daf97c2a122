"""Naming a speaker, in a running session or a finished one.

A session has one writer. Whoever finds it taken leaves a request in the folder, and the writer logs the name.
"""

import time
import uuid
from pathlib import Path

import msgspec

from live_aib.errors import LiveAibError
from live_aib.events import Speaker
from live_aib.session.folder import load_timeline
from live_aib.session.log import SessionBusyError, SessionLog
from live_aib.timeline import Timeline

MAX_NAME_LENGTH = 10_000
_PATIENCE_SECONDS = 15.0
_REQUEST_SUFFIX = ".name"


def name_speaker(folder: Path | str, speaker: str, name: str) -> None:
    """Give `speaker`, an id or a present name, this name; an empty one removes it. Returns once it is logged."""
    folder = Path(folder)
    event = name_event(load_timeline(folder), speaker, name)
    request = folder / f".{time.time_ns()}-{uuid.uuid4().hex}{_REQUEST_SUFFIX}"
    draft = request.with_suffix(".part")
    try:
        draft.write_bytes(msgspec.json.encode([event.speaker, event.name]))
        draft.replace(request)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while request.exists():
            try:
                with SessionLog(folder, reopen=True) as log:
                    log_requested_names(log)
            except SessionBusyError:
                if time.monotonic() > deadline:
                    raise LiveAibError(f"the process writing {folder} takes no names; try when it has ended") from None
                time.sleep(0.05)
    except OSError as error:
        raise LiveAibError(f"cannot write to {folder}: {error.strerror}") from None
    finally:
        for leftover in (draft, request):
            if leftover.exists():
                leftover.unlink(missing_ok=True)


def name_event(timeline: Timeline, speaker: str, name: str) -> Speaker:
    """The event that names `speaker`, who must be known to `timeline`."""
    if len(name) > MAX_NAME_LENGTH:
        raise LiveAibError(f"a name may have up to {MAX_NAME_LENGTH} characters, not {len(name)}")
    found = timeline.resolve(speaker)
    if found not in timeline.talk_times:
        namesakes = [known for known, known_name in timeline.names.items() if known_name == speaker]
        if len(namesakes) != 1:
            known = ", ".join(timeline.speakers) or "none yet"
            raise LiveAibError(f"there is no one speaker {speaker!r}; give one of this session's ids: {known}")
        found = namesakes[0]
    text = name.encode(errors="replace").decode()  # a command line can hold bytes that are not text
    return Speaker(at=timeline.duration, speaker=found, name=text, bearing=timeline.bearings.get(found))


def log_requested_names(log: SessionLog) -> list[Speaker]:
    """Log the names that other processes have asked for, oldest first."""
    logged = []
    for request in sorted(log.folder.glob(f".*{_REQUEST_SUFFIX}")):
        try:
            speaker, name = msgspec.json.decode(request.read_bytes(), type=tuple[str, str])
            logged.append(log.append(name_event(log.timeline, speaker, name)))
        except (OSError, msgspec.DecodeError, LiveAibError):
            pass  # withdrawn meanwhile, or not written by `name_speaker`
        request.unlink(missing_ok=True)
    return logged
