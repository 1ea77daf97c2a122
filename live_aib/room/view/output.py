"""Standard output that can never hold up a meeting."""

import queue
import sys
import threading
from contextlib import suppress

_MAX_WAITING = 10_000
_CLOSE_SECONDS = 2.0


class Output:
    """A thread does the writing. If the reader stalls or is gone, as after Ctrl-S or `| head`, text is dropped."""

    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._write_all, name="output", daemon=True)
        self._thread.start()

    @property
    def stalled(self) -> bool:
        return self._queue.qsize() > 2

    def write(self, text: str) -> None:
        if self._queue.qsize() < _MAX_WAITING:
            self._queue.put(text)

    def close(self) -> None:
        """Wait for what is left as long as the reader takes any."""
        self._queue.put(None)
        waiting = -1
        while self._thread.is_alive() and waiting != self._queue.qsize():
            waiting = self._queue.qsize()
            self._thread.join(_CLOSE_SECONDS)

    def _write_all(self) -> None:
        # Not through sys.stdout, whose lock a stalled thread would hold while Python exits.
        with suppress(OSError), open(sys.stdout.fileno(), "wb", buffering=0, closefd=False) as file:
            while (text := self._queue.get()) is not None:
                data = text.encode(sys.stdout.encoding, errors="replace")
                while data:
                    data = data[file.write(data) :]
