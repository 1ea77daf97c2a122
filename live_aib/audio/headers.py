"""What FFmpeg does not tell: whether a WAV or Ogg file was finished, and how much it should hold."""

import re
import struct
from dataclasses import dataclass
from io import FileIO

WAV_HEAD_BYTES = 1 << 20  # how far the samples are looked for; metadata may come first
_PLACEHOLDERS = range(0x7FFF_0000, 0x8000_0100)  # arecord and sox write about 2 GB when they cannot know
_METADATA = re.compile(rb"\0?(?:[A-Za-z_][A-Za-z0-9_ ]{3}...\0|ID3[\2-\4]|TAG)", re.DOTALL)
_LONGEST_OGG_PAGE = 65_307


@dataclass(frozen=True)
class WavData:
    """Where the header of a WAV or RF64 file says that its samples lie, in bytes."""

    start: int
    size: int  # 0 if the writer did not know
    bytes_per_second: int

    @property
    def end(self) -> int:
        return self.start + self.size


def is_wav(head: bytes) -> bool:
    return head[:4] in (b"RIFF", b"RF64", b"BW64") and head[8:12] == b"WAVE"


def find_wav_data(head: bytes) -> WavData | None:
    """None unless `head`, the first bytes of a file, holds a whole WAV header."""
    position, long_size, bytes_per_second = 12, 0, 0
    while is_wav(head) and position + 8 <= len(head):
        name, size = struct.unpack_from("<4sI", head, position)
        position += 8
        if name == b"ds64":
            long_size = int.from_bytes(head[position + 8 : position + 16], "little", signed=True)
        elif name == b"fmt ":
            bytes_per_second = int.from_bytes(head[position + 8 : position + 12], "little")
        elif name == b"data" and bytes_per_second:
            size = max(long_size, 0) if size == 0xFFFF_FFFF else 0 if size in _PLACEHOLDERS else size
            return WavData(position, size, bytes_per_second)
        position += size + size % 2
    return None


def is_wav_metadata(following: bytes) -> bool:
    """Whether the bytes after the declared samples are a tag, rather than more samples behind a stale header."""
    return bool(_METADATA.match(following))


def is_cut_ogg(file: FileIO, size: int) -> bool:
    """Whether this is an Ogg file that does not end with a whole page marked as the last."""
    if read_at(file, 0, 4) != b"OggS":
        return False
    tail = read_at(file, max(0, size - _LONGEST_OGG_PAGE), _LONGEST_OGG_PAGE)
    page = tail[tail.rfind(b"OggS\0") :]
    return len(page) < 27 or not page[5] & 4 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])


def read_at(file: FileIO, position: int, count: int) -> bytes:
    """Read without moving on."""
    here = file.tell()
    file.seek(position)
    found = file.read(count)
    file.seek(here)
    return found


class Pipe:
    """A pipe for FFmpeg to read. A WAV in it lasts until the pipe closes or metadata follows the declared samples."""

    def __init__(self, file: FileIO) -> None:
        self._file, self._ahead, self._position = file, b"", 0
        self._look_ahead(12)
        self.is_empty = not self._ahead
        while is_wav(self._ahead) and not find_wav_data(self._ahead) and len(self._ahead) < WAV_HEAD_BYTES:
            if not self._look_ahead(len(self._ahead) + 1):
                break
        self.wav = find_wav_data(self._ahead)

    def read(self, count: int) -> bytes:
        try:
            return self._read(count)
        except KeyboardInterrupt:
            raise InterruptedError from None  # PyAV would swallow Ctrl-C, and the recording would seem complete

    def _read(self, count: int) -> bytes:
        if self.wav and self._position < self.wav.end:
            count = min(count, self.wav.end - self._position)
        elif self.wav and self._position == self.wav.end:
            self._look_ahead(9)
            if is_wav_metadata(self._ahead):
                return b""
        self._look_ahead(1)
        found, self._ahead = self._ahead[:count], self._ahead[count:]
        self._position += len(found)
        return found

    def _look_ahead(self, count: int) -> bool:
        while len(self._ahead) < count and (more := self._file.read(1 << 16)):
            self._ahead += more
        return len(self._ahead) >= count
