"""Writing and reading `events.jsonl`."""

import os
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Self, TypeVar, cast

import msgspec
from filelock import FileLock, Timeout

from live_aib.errors import LiveAibError
from live_aib.events import FORMAT, Event, SessionStart, Speaker, decode, encode
from live_aib.session.journal import Journal
from live_aib.session.rttm import write_rttm
from live_aib.timeline import Timeline

EVENTS = "events.jsonl"
LOCK = ".lock"

E = TypeVar("E", bound=Event)


class SessionBusyError(LiveAibError):
    """Another process is writing this session."""


class SessionExistsError(LiveAibError):
    """The folder already holds a session."""


def utc_now(seconds_ago: float = 0.0) -> str:
    """The wall-clock time as events carry it."""
    return (datetime.now(UTC) - timedelta(seconds=seconds_ago)).isoformat(timespec="milliseconds")


def lock_session(folder: Path) -> FileLock:
    """Become the session's one writer until `.release()`. The system frees the lock of a process that is killed."""
    lock = FileLock(folder / LOCK, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise SessionBusyError(f"{folder} is being written by another live-aib; choose another folder") from None
    return lock


def refuse_existing(folder: Path) -> None:
    """A session is never overwritten."""
    if os.path.lexists(folder / EVENTS):
        raise SessionExistsError(f"{folder} already holds a session; choose another folder with --out")


class SessionLog:
    """The one writer of a session. Closing it after `session_end` writes `turns.rttm`.

    It starts a new session and refuses a folder that holds one; with `reopen` it continues the one that is there.
    """

    def __init__(self, folder: Path | str, session_id: str | None = None, *, reopen: bool = False) -> None:
        self.folder = Path(folder)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock = lock_session(self.folder)
            try:
                if not reopen:
                    refuse_existing(self.folder)
                reader = LogReader(self.folder)
                self.timeline = Timeline(reader if reopen else ())
                self.journal = Journal(reader.path, keep=reader.offset)
            except BaseException:
                self._lock.release()
                raise
        except OSError as error:
            raise LiveAibError(f"cannot write to {self.folder}: {error.strerror}; choose another folder") from None
        self._next_seq = reader.next_seq
        earlier_id = self.timeline.start.session if self.timeline.start else None
        self.session_id = earlier_id or session_id or uuid.uuid4().hex[:16]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def append(self, event: E) -> E:
        """Write the event with its `session` and `seq`, and a speaker's with the current name."""
        changes: dict[str, object] = {"session": self.session_id, "seq": self._next_seq}
        if isinstance(event, Speaker) and event.name is None:
            changes["name"] = self.timeline.names.get(event.speaker)
        stamped = msgspec.structs.replace(cast(Event, event), **changes)
        self.journal.append(encode(stamped))
        self._next_seq += 1
        self.timeline.apply(stamped)
        return cast(E, stamped)

    def close(self) -> None:
        """Raises LiveAibError if the disk has still not taken everything."""
        if self.journal.closed:
            return
        try:
            self.journal.close()
            if self.journal.fault:
                raise self.journal.fault
            if self.timeline.finished:
                write_rttm(self.folder, self.timeline)
        except OSError as error:
            raise LiveAibError(f"cannot finish {self.folder}: {error.strerror}; what it holds is usable") from None
        finally:
            self._lock.release()

    def abandon(self) -> None:
        """Give up a new session before its first event, so that the folder can be used again."""
        self.journal.close()
        self.journal.path.unlink()
        self._lock.release()


class LogReader:
    """Follows a session's log while it grows. A last line that is not whole yet is left for the next call."""

    def __init__(self, folder: Path | str) -> None:
        self.path = Path(folder) / EVENTS
        self.offset = 0  # where the events read so far end
        self.next_seq = 0
        self._lines = 0

    def __iter__(self) -> Iterator[Event]:
        try:
            with self.path.open("rb") as file:
                file.seek(self.offset)
                for line in file:
                    try:
                        event = self._parse(line) if line.strip() else None
                    except LiveAibError:
                        if line.endswith(b"\n"):
                            raise
                        return
                    self.offset += len(line)
                    self._lines += line.endswith(b"\n")
                    if event:
                        self.next_seq += 1
                        yield event
        except (FileNotFoundError, NotADirectoryError):
            raise LiveAibError(f"{self.path.parent} is not a session; give a folder that holds {EVENTS}") from None
        except OSError as error:
            raise LiveAibError(f"cannot read {self.path}: {error.strerror}") from None

    def read_new(self) -> list[Event]:
        """The events written since the last call."""
        return list(self)

    def _parse(self, line: bytes) -> Event:
        try:
            event = decode(line.decode("utf-8-sig") if self.offset == 0 else line)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise LiveAibError(
                f"line {self._lines + 1} of {self.path} is not an event in UTF-8 JSON ({error}); mend or remove it"
            ) from None
        if isinstance(event, SessionStart) and event.format != FORMAT:
            raise LiveAibError(f"{self.path} has format {event.format}, not {FORMAT}; update live-aib")
        return event


def read_events(folder: Path | str) -> Iterator[Event]:
    """A session's events. A last line torn by a crash is left out."""
    return iter(LogReader(folder))
