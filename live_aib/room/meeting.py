"""One session while it runs: its engine, its recording and its log."""

import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from live_aib.audio.recorder import Recorder
from live_aib.audio.source import Block, Lost, feed
from live_aib.engine.diarizer import Diarizer
from live_aib.errors import LiveAibError
from live_aib.events import Event, Stats
from live_aib.session.log import EVENTS, LOCK, SessionLog, utc_now
from live_aib.session.rttm import RTTM

STATS_SECONDS = 5


class Meeting:
    """`hear` and `flush` compute, and belong on the worker thread. The log belongs to the event loop."""

    def __init__(self, diarizer: Diarizer, log: SessionLog, recorder: Recorder | None, rate: int) -> None:
        self.log, self.recorder = log, recorder
        self._diarizer, self._rate = diarizer, rate
        self._samples = 0
        self._paused_samples: int | None = None  # of the present pause, that the engine has not been told of
        self._stats_samples = 0  # where the last stats were taken
        self._busy_seconds = 0.0  # since then
        self._stage_seconds = dict(diarizer.stage_seconds)  # until then

    @property
    def seconds(self) -> float:
        return self._samples / self._rate

    @property
    def samples_until_stats(self) -> int:
        return self._stats_samples + STATS_SECONDS * self._rate - self._samples

    def is_quick(self, audio: Block | Lost) -> bool:
        """Whether hearing `audio` only copies it, which costs less than waking the worker."""
        if self.recorder or self._paused_samples is not None or isinstance(audio, Lost):
            return False
        return len(audio) < self._diarizer.samples_until_stride

    def hear(self, audio: Block | Lost) -> list[Event]:
        began = time.perf_counter()
        events = self._end_pause() + self._feed(audio)
        self._samples += audio.samples if isinstance(audio, Lost) else len(audio)
        self._busy_seconds += time.perf_counter() - began
        return events

    def overlook(self, samples: int) -> list[Event]:
        """Let time pass in a pause. Its first moment is a gap at once, which closes open turns; the rest is another."""
        self._samples += samples
        if self._paused_samples is None:
            self._paused_samples = 0
            return self._feed(Lost(samples, "paused"))
        self._paused_samples += samples
        return []

    def flush(self) -> list[Event]:
        return self._end_pause() + self._diarizer.flush()

    def stats(self, lag: float) -> Stats | None:
        """For the audio since the last call, if there was any."""
        seconds = (self._samples - self._stats_samples) / self._rate
        if not seconds:
            return None
        stages, before = dict(self._diarizer.stage_seconds), self._stage_seconds
        stats = Stats(
            at=self.seconds,
            rtf=round(self._busy_seconds / seconds, 5),
            lag=round(lag, 3),
            utc=utc_now(lag),
            stages={stage: round((total - before.get(stage, 0.0)) / seconds, 5) for stage, total in stages.items()},
        )
        self._stats_samples, self._busy_seconds, self._stage_seconds = self._samples, 0.0, stages
        return stats

    def close(self) -> None:
        """Raises LiveAibError if the disk has not taken the whole session, after saving it elsewhere if it can."""
        if self.recorder:
            self.recorder.close()
        try:
            self.log.close()
        except LiveAibError as error:
            if rescued := self._rescue():
                raise LiveAibError(f"{error}, and the whole session is saved in {rescued}") from None
            raise

    def discard(self) -> None:
        """Remove a closed session in which nobody spoke. Whatever somebody else has put in its folder stays."""
        with suppress(OSError):
            self.log.journal.detach()
            if set(os.listdir(self.log.folder)) <= {EVENTS, RTTM, LOCK}:  # noqa: PTH208
                for name in (EVENTS, RTTM, LOCK):
                    (self.log.folder / name).unlink(missing_ok=True)
                self.log.folder.rmdir()

    def _feed(self, audio: Block | Lost) -> list[Event]:
        if self.recorder:
            self.recorder.write(audio)
        return feed(self._diarizer, audio)

    def _end_pause(self) -> list[Event]:
        samples, self._paused_samples = self._paused_samples, None
        return self._feed(Lost(samples, "paused")) if samples else []

    def _rescue(self) -> Path | None:
        """The temporary folder is often on another disk."""
        try:
            lines = self.log.journal.read(0, len(self.log.journal))
            folder = Path(tempfile.mkdtemp(prefix="live-aib-"))
            (folder / EVENTS).write_bytes(b"\n".join([*lines, b""]))
            SessionLog(folder, reopen=True).close()
        except (OSError, LiveAibError):
            return None
        return folder
