"""A recording: one file, or several that are the microphones of one array."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import zip_longest
from pathlib import Path
from typing import Self

import numpy as np

from live_aib.audio.decoder import Decoder
from live_aib.audio.pieces import in_pieces
from live_aib.audio.source import BLOCK_SECONDS, Block
from live_aib.errors import LiveAibError
from live_aib.settings.input import pick_channels

_FILE_BLOCK_SAMPLES = 1 << 15
_UNEQUAL_SECONDS, _UNEQUAL_SHARE = 2.0, 0.05  # files whose lengths differ by more than both are not one array


class Recording:
    """Opens the files at once; use it in a `with` block. `-` is standard input; `channels` is as in `--channels`."""

    def __init__(self, paths: Sequence[Path | str], channels: str = "auto") -> None:
        if not paths or sum(path == "-" for path in paths) > 1:
            raise LiveAibError("give a recording's files, and - for standard input at most once")
        self.paths = tuple(paths)
        self.notes: list[str] = []  # for the user; complete once the blocks have been read
        with ExitStack() as resources:
            self._files: list[Decoder] = []
            for path in paths:
                self._files.append(Decoder(path, self.notes))
                resources.callback(self._files[-1].close)
            _check_one_array(self._files)
            self._available = sum(file.channels for file in self._files)
            self.picked = pick_channels(channels, self._available, "the recording")
            self.close = resources.pop_all().close
        self.channels = len(self.picked)
        self.rate = self._files[0].rate
        self.duration = max((file.duration for file in self._files if file.duration), default=None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def blocks(self, start: float = 0.0) -> Iterator[Block]:
        """The audio from second `start` on, to be read once. Files that end early are padded with silence."""
        live = any(file.is_pipe for file in self._files)
        size = round(BLOCK_SECONDS * self.rate) if live else _FILE_BLOCK_SAMPLES
        all_in_order = self.picked == tuple(range(self._available))
        for parts in zip_longest(*(in_pieces(file.blocks(start), size) for file in self._files)):
            block = parts[0] if len(parts) == 1 else self._side_by_side(parts)
            yield block if all_in_order else block.take(self.picked, axis=1)

    def _side_by_side(self, parts: Sequence[Block | None]) -> Block:
        block = np.zeros((max(len(part) for part in parts if part is not None), self._available), np.float32)
        column = 0
        for file, part in zip(self._files, parts, strict=True):
            if part is not None:
                block[: len(part), column : column + file.channels] = part
            column += file.channels
        return block


def lasting_paths(paths: Sequence[Path | str]) -> tuple[str, ...]:
    """Where the audio can be found again: nowhere for a pipe, or for a name that JSON cannot hold."""
    files = tuple(str(Path(path).resolve()) for path in paths)
    lasting = all(Path(file).is_file() and file.encode(errors="replace").decode() == file for file in files)
    return files if lasting and "-" not in paths else ()


def _check_one_array(files: Sequence[Decoder]) -> None:
    advice = "files given together must be the microphones of one array; give other recordings one at a time"
    for file in files:
        if file.rate != files[0].rate:
            raise LiveAibError(f"{files[0].name} is at {files[0].rate} Hz but {file.name} at {file.rate} Hz: {advice}")
    lengths = sorted((seconds, file.name) for file in files if (seconds := file.promised or file.duration))
    if lengths:
        (short, short_name), (long, long_name) = lengths[0], lengths[-1]
        if long - short > max(_UNEQUAL_SECONDS, _UNEQUAL_SHARE * long):
            raise LiveAibError(f"{short_name} lasts {short:.1f} s but {long_name} {long:.1f} s: {advice}")
