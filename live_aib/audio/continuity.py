"""Keeping a device's audio true to the clock: finding what was lost, and dropping what cannot be kept."""

import threading
from collections import deque

import numpy as np

from live_aib.audio.source import Block, Lost

_LATE_SECONDS = 0.3  # less than this is the scheduler's doing
_SETTLE_SECONDS = 0.5  # late audio that has not caught up by then never will
_DRIFT = 1e-3  # how much slower than the computer's clock a device's may run
_BACKLOG_SECONDS = 20.0


class LossDetector:
    """Measures lost audio by when blocks arrive, since drivers do not say how much, and sound servers not whether."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._due: float | None = None  # when the end of the audio so far would have arrived, had nothing delayed it
        self._held: list[Block] = []
        self._held_since = 0.0
        self._hole: tuple[int, str] | None = None  # its place among the held blocks, and its reason
        self._lateness = 0.0  # the least since the hole

    def arrive(self, block: Block, now: float, loss: str | None = None) -> list[Block | Lost]:
        """What can be passed on now. `loss` is the reason if audio is known to be missing before this block."""
        seconds = len(block) / self._rate
        self._due = now if self._due is None else min(now, self._due + seconds * (1 + _DRIFT))
        lateness = now - self._due
        if not self._held or (loss and not self._hole):
            self._held_since, self._lateness = now, lateness
        if loss and not self._hole:
            self._hole = len(self._held), loss
        self._held.append(block)
        if lateness < self._lateness - _LATE_SECONDS:  # a buffer is still emptying
            self._held_since = now
        self._lateness = min(self._lateness, lateness)
        on_time = not self._hole and lateness < _LATE_SECONDS
        return self.release() if on_time or now - self._held_since > _SETTLE_SECONDS else []

    def release(self) -> list[Block | Lost]:
        """The blocks that were held back, with the loss among them."""
        released: list[Block | Lost] = list(self._held)
        if self._due is not None and self._held and (self._hole or self._lateness >= _LATE_SECONDS):
            place, reason = self._hole or (0, "overflow")
            released.insert(place, Lost(max(1, round(self._lateness * self._rate)), reason))
            self._due += self._lateness
        self._held, self._hole = [], None
        return released

    def absent(self, now: float, reason: str) -> list[Block | Lost]:
        """Count everything up to `now` as lost."""
        released = self.release()
        if self._due is not None and (samples := round((now - self._due) * self._rate)) > 0:
            released.append(Lost(samples, reason))
            self._due = now
        return released


class Backlog:
    """Audio that waits for the engine; safe between threads. When it is full, its older half becomes a `Lost`."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._items: deque[Block | Lost] = deque()
        self._samples = 0
        self._lock = threading.Lock()

    @property
    def seconds(self) -> float:
        return self._samples / self._rate

    def put(self, item: Block | Lost) -> None:
        with self._lock:
            self._items.append(item)
            self._samples += 0 if isinstance(item, Lost) else len(item)
            if self.seconds > _BACKLOG_SECONDS:
                dropped = 0
                while self.seconds > _BACKLOG_SECONDS / 2:
                    oldest = self._pop()
                    dropped += oldest.samples if isinstance(oldest, Lost) else len(oldest)
                self._items.appendleft(Lost(dropped, "too slow"))

    def take(self) -> Block | Lost | None:
        """The oldest item, or None. Waiting blocks are joined, up to a second, which makes catching up cheaper."""
        with self._lock:
            blocks: list[Block] = []
            while self._items and not isinstance(self._items[0], Lost) and sum(map(len, blocks)) < self._rate:
                blocks.append(self._items[0])
                self._pop()
            if blocks:
                return np.concatenate(blocks)
            return self._pop() if self._items else None

    def _pop(self) -> Block | Lost:
        item = self._items.popleft()
        self._samples -= 0 if isinstance(item, Lost) else len(item)
        return item
