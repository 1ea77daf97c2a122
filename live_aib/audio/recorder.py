"""Keeps a session's audio, exactly as the engine heard it.

`audio.wav` is 32-bit float and becomes RF64 past 4 GB. Its header is rewritten after every block, so a crash leaves a
valid file. Lost audio is silence there, so that the file keeps the session's clock, and a line in `audio.wav.gaps`, so
that a replay loses it again.
"""

import shutil
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import FileIO
from pathlib import Path

import msgspec
import numpy as np

from live_aib.audio.source import Block, Lost
from live_aib.errors import LiveAibError

_SPARE_BYTES, _SPARE_SHARE = 256 << 20, 0.05  # the smaller is left free on the disk, for the events
_FLOAT_FORMAT = bytes.fromhex("0300000000001000800000aa00389b71")


class _GapLine(msgspec.Struct):
    start: int  # in samples
    samples: int
    reason: str


class Recorder:
    """Writing never fails: when the disk does, the recording ends there and `notes` says so."""

    def __init__(self, folder: Path, channels: int, rate: int) -> None:
        self.path = folder / "audio.wav"
        self.notes: list[str] = []
        self._channels, self._rate, self._samples = channels, rate, 0
        try:
            self._file = FileIO(self.path, "x")
        except OSError as error:
            raise LiveAibError(f"cannot record to {self.path} ({error.strerror}): choose another --out") from None
        self.write(np.zeros((0, channels), np.float32))

    def write(self, audio: Block | Lost) -> None:
        if self._file.closed:
            return
        try:
            if isinstance(audio, Lost):
                self._write_gap(audio)
            else:
                self._write_block(audio)
            self._write_at(0, self._header())
        except OSError as error:
            seconds = self._samples / self._rate
            self.notes.append(f"Recording stopped at {seconds:.0f} s ({error.strerror}); diarization carries on")
            with suppress(OSError):
                self._file.truncate(self._size())
            self.close()

    def close(self) -> None:
        with suppress(OSError):
            self._file.close()

    def _write_block(self, block: Block) -> None:
        disk = shutil.disk_usage(self.path)
        if len(block) and disk.free - block.nbytes < min(_SPARE_BYTES, _SPARE_SHARE * disk.total):
            raise OSError(0, "the disk is nearly full")
        self._write_at(self._size(), block.astype("<f4", copy=False).tobytes())
        self._samples += len(block)

    def _write_gap(self, lost: Lost) -> None:
        with _gaps_path(self.path).open("ab") as gaps:
            gaps.write(msgspec.json.encode(_GapLine(self._samples, lost.samples, lost.reason)) + b"\n")
        self._file.truncate(self._size() + lost.samples * self._channels * 4)  # a hole: it takes no time and no space
        self._samples += lost.samples

    def _write_at(self, position: int, content: bytes) -> None:
        self._file.seek(position)
        while content:
            content = content[self._file.write(content) :]

    def _size(self) -> int:
        return len(self._header()) + self._samples * self._channels * 4

    def _header(self) -> bytes:
        """As in EBU Tech 3306: a JUNK chunk keeps the place for RF64's sizes."""
        frame = self._channels * 4
        layout = struct.pack("<HHIIHH", 0xFFFE, self._channels, self._rate, self._rate * frame, frame, 32)
        form = struct.pack("<4sI16sHHI16s", b"fmt ", 40, layout, 22, 32, 0, _FLOAT_FORMAT)
        data_size = self._samples * frame
        riff_size = 4 + 36 + len(form) + 8 + data_size
        if riff_size < 0xFFFF_FFFF:
            start = struct.pack("<4sI4s4sI28x", b"RIFF", riff_size, b"WAVE", b"JUNK", 28)
            return start + form + struct.pack("<4sI", b"data", data_size)
        start = struct.pack("<4si4s4sIQQQ4x", b"RF64", -1, b"WAVE", b"ds64", 28, riff_size, data_size, self._samples)
        return start + form + struct.pack("<4si", b"data", -1)


def with_gaps(blocks: Iterable[Block], path: Path) -> Iterator[Block | Lost]:
    """The blocks of the file at `path`, with what a `Recorder` noted as lost in place of its silence."""
    gaps = _read_gaps(path)
    gap = next(gaps, None)
    position = silent_until = 0
    for block in blocks:
        start, position = position, position + len(block)
        while gap and gap.start < position:
            if gap.start > max(start, silent_until):
                yield block[max(0, silent_until - start) : gap.start - start]
            yield Lost(gap.samples, gap.reason)
            silent_until, gap = gap.start + gap.samples, next(gaps, None)
        if silent_until < position:
            yield block[max(0, silent_until - start) :]


def _read_gaps(path: Path) -> Iterator[_GapLine]:
    # Most recordings have no such file, and a crash can tear its last line.
    with suppress(OSError, msgspec.DecodeError):
        for line in _gaps_path(path).read_bytes().splitlines():
            yield msgspec.json.decode(line, type=_GapLine)


def _gaps_path(path: Path) -> Path:
    return path.with_name(path.name + ".gaps")
