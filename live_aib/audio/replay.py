"""A recording, played into a session as if it were happening."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from live_aib.audio.files import Recording
from live_aib.audio.recorder import with_gaps
from live_aib.audio.source import BLOCK_SECONDS, Block, Geometry, Lost
from live_aib.errors import LiveAibError
from live_aib.settings.input import InputSettings

_READ_AHEAD = 4  # blocks

_Item = Recording | Block | Lost | Exception | None  # None ends the replay


class Replay:
    """A `Source` at `speed` times real time, or for None as fast as it is taken. It waits rather than drop audio."""

    def __init__(self, paths: Sequence[Path | str], settings: InputSettings, speed: float | None) -> None:
        self._paths, self._settings, self._speed = paths, settings, speed
        self.geometry: Geometry = ()
        self.notes: list[str] = []
        self._queue: asyncio.Queue[_Item] = asyncio.Queue()
        self._room = threading.Semaphore(_READ_AHEAD)
        self._stopped = False
        self._began: float | None = None
        self._played = 0  # samples

    async def __aenter__(self) -> Self:
        # A daemon, and no executor's thread, because a pipe may block it for ever.
        self._reader = threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True)
        self._reader.start()
        try:
            recording = await self._take()
        except asyncio.CancelledError:
            self.stop()
            raise
        if not isinstance(recording, Recording):
            raise LiveAibError("stopped before any audio arrived")
        self.channels, self.rate, self.duration = recording.channels, recording.rate, recording.duration
        self.picked, self.notes = recording.picked, recording.notes
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.stop()
        await asyncio.to_thread(self._reader.join, 0.2)

    @property
    def lag(self) -> float:
        if self._speed is None or self._began is None:
            return 0.0
        due = (time.monotonic() - self._began) * self._speed
        return max(0.0, due - self._played / self.rate - BLOCK_SECONDS * self._speed)

    def stop(self) -> None:
        self._stopped = True
        self._queue.put_nowait(None)
        self._room.release()

    async def __aiter__(self) -> AsyncIterator[Block | Lost]:
        self._began = began = time.monotonic()
        while not self._stopped and (audio := await self._take()) is not None:
            assert not isinstance(audio, Recording)
            if isinstance(audio, Lost):
                self._played += audio.samples
                self._began = began = began - audio.samples / self.rate / (self._speed or 1)  # nobody sits out a gap
                yield audio
            elif self._speed is None:
                yield audio
            else:
                step = max(1, round(BLOCK_SECONDS * self._speed * self.rate))
                while len(audio) and not self._stopped:
                    # Cut on the session's own grid, where strides end.
                    count = step - self._played % step
                    piece, audio = audio[:count], audio[count:]
                    await asyncio.sleep(
                        began + (self._played + len(piece)) / self.rate / self._speed - time.monotonic()
                    )
                    self._played += len(piece)
                    yield piece

    async def _take(self) -> Recording | Block | Lost | None:
        item = await self._queue.get()
        self._room.release()
        if isinstance(item, Exception):
            raise item
        return item

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        def hand_over(item: _Item) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(self._queue.put_nowait, item)

        try:
            with Recording(self._paths, self._settings.channels) as recording:
                hand_over(recording)
                for audio in with_gaps(recording.blocks(), Path(self._paths[0])):
                    self._room.acquire()
                    if self._stopped:
                        return
                    hand_over(audio)
            hand_over(None)
        except Exception as error:
            hand_over(error)
