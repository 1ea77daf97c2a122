"""An append-only file of lines that outlasts a full disk."""

import os
from array import array
from contextlib import suppress
from pathlib import Path


class Journal:
    """New lines, from 0. What the disk refuses waits in memory, can be read, and is written once there is room.

    Of an existing file, `keep` bytes stay and the new lines follow them.
    """

    def __init__(self, path: Path, keep: int = 0) -> None:
        self.path = path
        self.fault: OSError | None = None  # why lines are waiting
        self._file = path.open("a+b", buffering=0)
        self._file.truncate(keep)
        unended = keep > 0 and self._read_file(keep - 1, 1) != b"\n"
        self._waiting = bytearray(b"\n" * unended)
        self._offsets = array("Q", [keep + unended])

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @property
    def closed(self) -> bool:
        return self._file.closed

    def append(self, line: bytes) -> None:
        self._waiting += line + b"\n"
        self._offsets.append(self._offsets[-1] + len(line) + 1)
        self._write()

    def read(self, first: int, count: int) -> list[bytes]:
        """Up to `count` lines from number `first` on, without their line ends."""
        start, end = (self._offsets[min(number, len(self))] for number in (first, first + count))
        written = self._offsets[-1] - len(self._waiting)
        data = self._read_file(start, min(end, written) - start) if start < min(end, written) else b""
        data += self._waiting[max(0, start - written) : max(0, end - written)]
        return data.split(b"\n")[:-1]

    def detach(self) -> None:
        """Take a closed journal's lines into memory, so that its file may be removed."""
        self._waiting[:0] = self._read_file(0, self._offsets[-1] - len(self._waiting))

    def close(self) -> None:
        self._write()
        with self._file, suppress(OSError):  # not every file system can sync
            os.fsync(self._file.fileno())

    def _write(self) -> None:
        try:
            while self._waiting:
                del self._waiting[: self._file.write(self._waiting)]
            self.fault = None
        except OSError as error:
            self.fault = error.with_traceback(None)

    def _read_file(self, start: int, size: int) -> bytes:
        if self.closed:
            with self.path.open("rb") as file:
                file.seek(start)
                return file.read(size)
        self._file.seek(start)  # the open handle still works if somebody has moved the folder
        return self._file.read(size)
