"""A microphone array as a `Source`: it outlasts overflows, a slow machine and a pulled plug."""

import asyncio
import queue
import sys
import threading
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import closing, suppress
from typing import Self

import numpy as np

from live_aib.audio.arrays import known_array
from live_aib.audio.continuity import Backlog, LossDetector
from live_aib.audio.portaudio import Device, Stream, abandon, choose_device, input_devices
from live_aib.audio.source import Block, Geometry, Lost
from live_aib.errors import LiveAibError
from live_aib.settings.input import InputSettings, pick_channels

_PREFERRED_RATE = 16_000
_VIRTUAL_CHANNELS = 8  # asked of a sound server; asking for fewer than it has would make it mix them
_PROBE_BLOCKS = 4
_TICK_SECONDS = 0.5  # waiting is counted in ticks, so that a process that stood still does not blame the device
_STALL_TICKS = 3  # without audio, after which the device counts as unplugged
_WAKING_TICKS = 8  # that it gets on top for its first block
_REPORT_TICKS = 30  # a long absence comes as several gaps, so that the session's clock moves on


class Microphone:
    """PortAudio's callback only copies. One thread times the blocks; another, which may hang, keeps the device open."""

    duration: float | None = None

    def __init__(self, settings: InputSettings) -> None:
        self._settings = settings
        self.notes: list[str] = []
        self.geometry: Geometry = ()
        self._arrivals: queue.SimpleQueue[tuple[bytes, bool, float] | None] = queue.SimpleQueue()
        self._idle_ticks = 0
        self._keeper = threading.Thread(target=self._keep_open, daemon=True)
        self._stopping = threading.Event()
        self._news = asyncio.Event()
        self._finished = False

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(self._open)
        self._backlog = Backlog(self.rate)
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.stop()
        if self._keeper.ident is None:
            self._keeper.start()  # only to close the stream
        await asyncio.to_thread(self._keeper.join, 2)
        if self._keeper.is_alive():
            abandon()

    @property
    def lag(self) -> float:
        return self._backlog.seconds

    def stop(self) -> None:
        self._stopping.set()
        self._arrivals.put(None)

    async def __aiter__(self) -> AsyncIterator[Block | Lost]:
        self._keeper.start()
        threading.Thread(target=self._relay, args=[asyncio.get_running_loop()], daemon=True).start()
        while True:
            self._news.clear()
            finished = self._finished
            if (audio := self._backlog.take()) is not None:
                yield audio
            elif finished:
                return
            else:
                await self._news.wait()

    def _open(self) -> None:
        self.device = device = choose_device(input_devices(), self._settings.device)
        choice, array = self._settings.channels, known_array(device.name)
        if array and device.channels < array.channels:
            self.notes.append(f"The {array.title} gives no raw microphones, so no directions: {array.raw_mode}")
            array = None
        usual = array.channels if array else _VIRTUAL_CHANNELS if device.is_virtual else device.channels
        if choice == "auto" and array:
            self.picked = array.raw
        elif choice == "auto" and device.is_virtual:
            self.picked = tuple(range(_real_channels(device)))
        else:
            available = usual if choice in ("auto", "all") else device.channels
            self.picked = pick_channels(choice, available, repr(device.name))
        self.geometry = array.geometry(self.picked) if array else ()
        self._width = max(usual, max(self.picked) + 1)
        try:
            self._stream = Stream(device, self._width, _PREFERRED_RATE, self._receive)
        except LiveAibError:
            self._stream = Stream(device, self._width, device.rate, self._receive)
        self.channels, self.rate = len(self.picked), self._stream.rate

    def _receive(self, samples: bytes, overflowed: bool) -> None:
        self._arrivals.put((samples, overflowed, _now()))
        self._idle_ticks = 0

    def _keep_open(self) -> None:
        stream: Stream | None = self._stream
        while stream:
            with closing(stream), suppress(LiveAibError):
                self._idle_ticks = -_WAKING_TICKS
                stream.start()
                while self._idle_ticks <= _STALL_TICKS and not self._stopping.wait(_TICK_SECONDS):
                    self._idle_ticks += 1
            stream = self._reopen()

    def _reopen(self) -> Stream | None:
        """Wait for the same device; None if we stop first."""
        while not self._stopping.wait(_TICK_SECONDS):
            with suppress(LiveAibError):
                if same := [device for device in input_devices() if device.identity == self.device.identity]:
                    device = max(same, key=lambda device: device.name == self.device.name)
                    return Stream(device, self._width, self.rate, self._receive)
        return None

    def _relay(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # the loop has closed
            try:
                for audio in self._timed_audio():
                    self._backlog.put(audio)
                    loop.call_soon_threadsafe(self._news.set)
            finally:
                self._finished = True
                loop.call_soon_threadsafe(self._news.set)

    def _timed_audio(self) -> Iterator[Block | Lost]:
        detector, ticks = LossDetector(self.rate), -_WAKING_TICKS
        while True:
            try:
                arrival = self._arrivals.get(timeout=_TICK_SECONDS)
            except queue.Empty:
                ticks += 1
                if ticks == _STALL_TICKS:
                    self._tell("gives no audio: waiting for it to be plugged in again")
                    yield from detector.release()
                elif ticks > 0 and ticks % _REPORT_TICKS == 0:
                    yield from detector.absent(_now(), "unplugged")
                continue
            was_absent, ticks = ticks >= _STALL_TICKS, 0
            if arrival is None:
                yield from detector.absent(_now(), "unplugged") if was_absent else detector.release()
                return
            if was_absent:
                self._tell("is back")
            samples, overflowed, now = arrival
            block = np.frombuffer(samples, np.float32).reshape(-1, self._width).take(self.picked, axis=1)
            block[~np.isfinite(block)] = 0  # a driver's glitch must not end the meeting
            yield from detector.arrive(block, now, "unplugged" if was_absent else "overflow" if overflowed else None)

    def _tell(self, news: str) -> None:
        self.notes.append(f"At {time.strftime('%H:%M:%S')}, {self.device.name!r} {news}")


def _real_channels(device: Device) -> int:
    """How many channels lie behind a sound server. It fills the rest with copies and mixes of those."""
    heard: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    with closing(Stream(device, _VIRTUAL_CHANNELS, device.rate, lambda samples, _: heard.put(samples))) as stream:
        stream.start()
        try:
            samples = b"".join(heard.get(timeout=_WAKING_TICKS * _TICK_SECONDS) for _ in range(_PROBE_BLOCKS))
        except queue.Empty:
            return _VIRTUAL_CHANNELS
    audio = np.diff(np.nan_to_num(np.frombuffer(samples, np.float32)).reshape(-1, _VIRTUAL_CHANNELS), axis=0)
    ranks = [np.linalg.matrix_rank(audio[:, : count + 1], rtol=1e-5) for count in range(_VIRTUAL_CHANNELS)]
    real = ranks.index(ranks[-1]) + 1
    return real if audio[:, real:].any() else _VIRTUAL_CHANNELS  # silence proves nothing


def _now() -> float:
    """Seconds on a clock that is never set. On Linux it also counts the time that the machine sleeps."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    return time.monotonic()
