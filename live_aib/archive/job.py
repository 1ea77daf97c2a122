"""One recording's way into its session folder. A job can be run again at any point, in any process."""

from __future__ import annotations

import hashlib
import json
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from live_aib.archive.finding import ORIGIN
from live_aib.errors import LiveAibError
from live_aib.session.folder import load_timeline
from live_aib.session.log import EVENTS, SessionLog, lock_session
from live_aib.session.naming import log_requested_names
from live_aib.session.rttm import RTTM, write_rttm
from live_aib.settings.config import Config
from live_aib.timeline import Timeline

if TYPE_CHECKING:
    from live_aib.audio.files import Recording

_PROGRESS = ".progress"  # a file, since storage is all that the workers of a cluster share
_PROGRESS_SECONDS = 0.5


class SetupError(LiveAibError):
    """A fault, such as a missing model, that would spoil every recording and so ends the run."""


@dataclass(frozen=True)
class Job:
    files: tuple[Path, ...]
    identity: list[str]
    folder: Path
    size: int  # bytes, as a measure of the work
    speech: list[tuple[float, float]] | None = None
    refusal: str = ""  # why it is known to fail

    def share_done(self, since: float) -> float:
        """How far it has come while it runs, from 0 to 1. What a run before the time `since` has left is no guide."""
        file = self.folder / _PROGRESS
        try:
            return float(file.read_text()) if file.stat().st_mtime >= since else 0.0
        except (OSError, ValueError):
            return 0.0


@dataclass(frozen=True)
class Outcome:
    state: Literal["diarized", "kept", "failed"]
    notes: tuple[str, ...] = ()  # for a failure, its cause
    seconds: float = 0.0
    speakers: int = 0


def run_job(job: Job, config: Config) -> Outcome:
    """Diarize the recording, unless an earlier run has finished it."""
    try:
        return Outcome("failed", (job.refusal,)) if job.refusal else _run(job, config)
    except SetupError:
        raise
    except (LiveAibError, OSError) as error:
        return Outcome("failed", (str(error),))


def read_origin(folder: Path) -> dict[str, Any]:
    """What `diarize` made this folder's session from; empty for any other folder."""
    try:
        return dict(json.loads((folder / ORIGIN).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def is_free(folder: Path) -> bool:
    """Whether nothing is there but hidden files, such as the lock of a run that was killed at once."""
    return not folder.exists() or (folder.is_dir() and all(entry.name[0] == "." for entry in folder.iterdir()))


def _run(job: Job, config: Config) -> Outcome:
    origin = _origin(job, config)
    if finished := _finished_session(job.folder, origin):
        if not (job.folder / RTTM).exists():
            write_rttm(job.folder, finished)
        return Outcome("kept", (), finished.duration, len(finished.speakers))

    from live_aib.audio.files import Recording  # a run that finds everything done loads no decoder or engine

    with Recording([str(file) for file in job.files], config.input.channels) as recording:
        _load_models(config)
        _claim(job.folder, origin)
        timeline = _write_session(job, recording, config)
    return Outcome("diarized", tuple(recording.notes), timeline.duration, len(timeline.speakers))


def _origin(job: Job, config: Config) -> dict[str, Any]:
    """Everything that the result depends on, as it reads back from JSON."""
    chosen, default = (msgspec.to_builtins((c.engine, c.input, c.papers)) for c in (config, Config()))
    settings = {
        f"{table}.{name}": value
        for table, values, defaults in zip(("engine", "input", "papers"), chosen, default, strict=True)
        for name, value in values.items()
        if value != defaults[name] and name not in ("model_dir", "device", "record")
    }
    if job.speech is not None:
        settings["speech"] = hashlib.sha256(json.dumps(sorted(job.speech)).encode()).hexdigest()
    stamps = [[(stat := file.stat()).st_size, int(stat.st_mtime)] for file in job.files if file.is_file()]
    return dict(json.loads(json.dumps({"files": job.identity, "sizes_and_times": stamps, "settings": settings})))


def _finished_session(folder: Path, origin: dict[str, Any]) -> Timeline | None:
    """The earlier result, if there is one. One that does not answer the same question is neither used nor replaced."""
    earlier = read_origin(folder)
    if earlier.get("files") != origin["files"] or not (folder / EVENTS).exists():
        return None
    try:
        timeline = load_timeline(folder)
    except LiveAibError:
        if (folder / RTTM).exists():
            raise
        return None  # a power cut can garble the end of an unfinished log
    if not timeline.finished:
        return None
    if earlier != origin:
        change = "with other settings" if earlier.get("settings") != origin["settings"] else "before the audio changed"
        raise LiveAibError(f"{folder} was made {change}; remove it or choose another --out")
    return timeline


def _load_models(config: Config) -> None:
    from live_aib.engine.diarizer import warm_up

    try:
        if config.papers.method == "live":
            warm_up(config.engine)
    except LiveAibError as error:
        raise SetupError(str(error)) from None


def _claim(folder: Path, origin: dict[str, Any]) -> None:
    """Mark the folder as this recording's, and clear what an interrupted run has left of it."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = lock_session(folder)
    try:
        own = read_origin(folder).get("files") == origin["files"]
        if not (own or is_free(folder)) or _finished_session(folder, origin):
            raise LiveAibError(f"{folder} has just been taken by another run; run this command again")
        for name in (RTTM, EVENTS):
            (folder / name).unlink(missing_ok=True)
        draft = folder / f".{ORIGIN}.part"
        draft.write_text(json.dumps(origin, indent=1) + "\n")
        draft.replace(folder / ORIGIN)
    finally:
        lock.release()


def _write_session(job: Job, recording: Recording, config: Config) -> Timeline:
    from live_aib.archive.recording import diarize_events

    due = 0.0

    def report(seconds: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _PROGRESS_SECONDS
            log_requested_names(log)
            with suppress(OSError):
                (job.folder / _PROGRESS).write_text(str(min(1.0, seconds / (recording.duration or float("inf")))))

    with SessionLog(job.folder) as log:
        try:
            for event in diarize_events(recording, config, job.speech, report):
                log.append(event)
        finally:
            (job.folder / _PROGRESS).unlink(missing_ok=True)
    return log.timeline
