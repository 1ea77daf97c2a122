"""The loop: audio from a source, through the engine on one worker thread, into the log and on to the sinks."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Protocol, TypeVar

import msgspec

from live_aib.audio.recorder import Recorder
from live_aib.audio.source import Block, Lost, Source
from live_aib.engine.diarizer import Diarizer
from live_aib.errors import LiveAibError
from live_aib.events import FORMAT, Event, Merge, SessionEnd, SessionStart, Turn
from live_aib.room.meeting import Meeting
from live_aib.room.mqtt.messages import Command, Name, NewSession, Pause, Resume
from live_aib.room.status import Display
from live_aib.session.folder import new_folder
from live_aib.session.log import SessionLog, utc_now
from live_aib.session.naming import log_requested_names, name_event
from live_aib.settings.config import Config

CHORES_SECONDS = 0.5  # between looks for requested names and for the source's notes
MAX_WAITING_COMMANDS = 1000

T = TypeVar("T")


class Follower(Protocol):
    """A sink that reads the log itself, at its own pace."""

    def follow(self, log: SessionLog, event: Event | None) -> None:
        """The present session has a new `event`, or for None the status has changed."""


class Room:
    """Runs one meeting after another for as long as the open `source` lasts.

    `files` and `file_channels` say where the source's audio is kept already, if it is.
    """

    def __init__(
        self,
        source: Source,
        config: Config,
        display: Display,
        out: Path | None = None,
        files: Sequence[str] = (),
        file_channels: Sequence[int] = (),
    ) -> None:
        self.followers: list[Follower] = []
        self._source, self._config, self._out = source, config, out
        self._display, self._status = display, display.status
        self._files, self._file_channels = tuple(files), tuple(file_channels)
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="engine")
        self._engine_free = asyncio.Lock()  # commands act between blocks
        self._commands: asyncio.Queue[Command | None] = asyncio.Queue()  # None ends the chores
        self._meetings = 0
        self._seconds_before = 0.0  # of the source, in earlier meetings
        self._deaf_until = -1.0  # on the source's clock: audio from before a resume that is still on its way
        self._last_speech = 0.0
        self._told: set[str] = set()

    async def run(self) -> None:
        """However the source ends, and even on an error, the last words are flushed and the session is finished."""
        with self._worker:
            self._begin(await self._prepare())
            chores = asyncio.create_task(self._do_chores())
            chores.add_done_callback(lambda _: self._source.stop())
            try:
                async for audio in self._source:
                    async with self._engine_free:
                        await self._take(audio)
            finally:
                self._commands.put_nowait(None)
                try:
                    await chores
                finally:
                    await self._end(keep=self._meetings == 1)

    def submit(self, command: Command) -> None:
        if self._commands.qsize() < MAX_WAITING_COMMANDS:
            self._commands.put_nowait(command)

    async def _take(self, audio: Block | Lost) -> None:
        """Cut the audio where stats are due, so that they, and the end of an idle meeting, ignore block sizes."""
        while not isinstance(audio, Lost) and len(audio) > (due := self._meeting.samples_until_stats):
            await self._hear(audio[:due])
            audio = audio[due:]
        await self._hear(audio)

    async def _hear(self, audio: Block | Lost) -> None:
        meeting, status = self._meeting, self._status
        if status.paused or self._seconds_before + meeting.seconds <= self._deaf_until:
            status.block = None
            events = await self._compute(meeting.overlook, audio.samples if isinstance(audio, Lost) else len(audio))
        else:
            status.block = None if isinstance(audio, Lost) else audio
            events = meeting.hear(audio) if meeting.is_quick(audio) else await self._compute(meeting.hear, audio)
        status.seconds, status.lag = meeting.seconds, self._source.lag
        if self._source.duration:
            status.progress = min(1.0, (self._seconds_before + meeting.seconds) / self._source.duration)
        self._emit(events)
        if meeting.samples_until_stats <= 0:
            self._emit_stats()
            if 0 < self._config.room.idle_seconds <= meeting.seconds - self._last_speech:
                await self._next_meeting()

    async def _compute(self, function: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._worker, function, *arguments)

    def _emit(self, events: Iterable[Event]) -> None:
        log = self._meeting.log
        for event in events:
            name = log.timeline.names.get(event.speaker) if isinstance(event, Merge) else None
            self._announce(log.append(event))
            if isinstance(event, Turn):
                self._last_speech = max(self._last_speech, event.end)
            elif isinstance(event, Merge) and name and log.timeline.names.get(event.into) == name:
                self._emit([name_event(log.timeline, event.into, name)])  # spares subscribers a rule

    def _emit_stats(self) -> None:
        if stats := self._meeting.stats(self._source.lag):
            self._emit([stats])

    def _announce(self, event: Event | None = None) -> None:
        for follower in self.followers:
            follower.follow(self._meeting.log, event)
        if event:
            self._display.take(event)

    async def _prepare(self) -> Meeting:
        source, settings = self._source, self._config.engine
        settings = msgspec.structs.replace(settings, geometry=settings.geometry or source.geometry)
        diarizer = await self._compute(Diarizer, source.channels, source.rate, settings)
        first_out = self._out if self._meetings == 0 else None
        log = SessionLog(first_out or new_folder(self._out or Path(self._config.room.sessions_dir).expanduser()))
        try:
            recorder = Recorder(log.folder, source.channels, source.rate) if self._config.input.record else None
        except LiveAibError:
            log.abandon()
            raise
        return Meeting(diarizer, log, recorder, source.rate)

    def _begin(self, meeting: Meeting) -> None:
        self._meeting, self._last_speech = meeting, 0.0
        self._meetings += 1
        self._status.folder, self._status.seconds = meeting.log.folder, 0.0
        audio: tuple[str, ...] = ()
        audio_channels: tuple[int, ...] = ()
        if meeting.recorder:
            audio = (meeting.recorder.path.name,)
        elif self._seconds_before == 0:  # a later meeting's clock is not the files'
            audio, audio_channels = self._files, self._file_channels
        start = SessionStart(
            at=0.0,
            format=FORMAT,
            utc=utc_now(self._source.lag),
            room=self._status.room,
            channels=self._source.channels,
            latency=self._config.engine.latency,
            audio=audio,
            audio_channels=audio_channels,
        )
        self._emit([start])

    async def _end(self, keep: bool) -> None:
        """Unless `keep`, a session that holds neither speech nor a recording leaves no folder."""
        meeting = self._meeting
        try:
            self._emit(await self._compute(meeting.flush))
        finally:
            self._look_around()
            self._emit_stats()
            end = meeting.log.append(SessionEnd(at=max(meeting.seconds, meeting.log.timeline.duration)))
            self._seconds_before += meeting.seconds
            try:
                meeting.close()
                if not (keep or meeting.log.timeline.speakers or meeting.recorder or meeting.log.folder == self._out):
                    meeting.discard()
                    self._status.folder = None
            finally:
                self._announce(end)

    async def _next_meeting(self) -> None:
        try:
            meeting = await self._prepare()
        except LiveAibError as error:
            self._tell_once(f"This session goes on, since no new one can begin: {error}")
            return
        try:
            await self._end(keep=False)
        except LiveAibError as error:
            self._display.tell(str(error))
        self._told.intersection_update(self._source.notes)
        self._begin(meeting)

    async def _do_chores(self) -> None:
        while True:
            self._look_around()
            with suppress(TimeoutError):
                async with asyncio.timeout(CHORES_SECONDS):
                    command = await self._commands.get()
                if command is None:
                    return
                async with self._engine_free:
                    await self._obey(command)

    async def _obey(self, command: Command) -> None:
        log = self._meeting.log
        if command.session != log.session_id:
            return
        match command:
            case Name():
                with suppress(LiveAibError):  # no such speaker
                    self._emit([name_event(log.timeline, command.speaker, command.name)])
            case Pause() if not self._status.paused:
                self._status.paused = True
                self._display.tell("Paused: nothing is heard or recorded")
            case Resume() if self._status.paused:
                self._status.paused = False
                self._deaf_until = self._seconds_before + self._meeting.seconds + self._source.lag
                self._display.tell("Resumed")
            case NewSession():
                await self._next_meeting()
        self._announce()

    def _look_around(self) -> None:
        meeting = self._meeting
        with suppress(OSError):  # the folder has been moved or removed
            for event in log_requested_names(meeting.log):
                self._announce(event)
        for note in (*self._source.notes, *(meeting.recorder.notes if meeting.recorder else ())):
            self._tell_once(note)
        if fault := meeting.log.journal.fault:
            self._tell_once(f"Cannot write to {meeting.log.folder} ({fault.strerror}): events wait in memory for room")

    def _tell_once(self, notice: str) -> None:
        if notice not in self._told:
            self._told.add(notice)
            self._display.tell(notice)
