"""Tables that grow at one end and forget at the other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class Rolling:
    """Named columns of equal length. Rows keep their number for ever; those from `first` to `end` are held."""

    def __init__(self, first: int = 0) -> None:
        self.first = self.end = first
        self._base = first  # the number of the buffers' first row
        self._buffers: dict[str, NDArray[Any]] = {}

    def __len__(self) -> int:
        return self.end - self.first

    def __getitem__(self, name: str) -> NDArray[Any]:
        """A view of all that is held of one column."""
        return self.rows(name, self.first, self.end)

    def rows(self, name: str, first: int, end: int) -> NDArray[Any]:
        """A view of the rows numbered from `first` to before `end`."""
        if not self.first <= first <= end <= self.end:
            raise IndexError(f"rows {first} to {end} lie outside {self.first} to {self.end}")
        return self._buffers[name][first - self._base : end - self._base]

    def append(self, **columns: NDArray[Any]) -> None:
        """Add the same number of rows to every column."""
        first, end = self.end, self.end + len(next(iter(columns.values())))
        if not self._buffers or end - self._base > len(next(iter(self._buffers.values()))):
            capacity = (end - self.first) * 5 // 4 + 64
            for name, rows in columns.items():
                buffer = np.empty((capacity, *rows.shape[1:]), rows.dtype)
                if name in self._buffers:
                    buffer[: len(self)] = self[name]
                self._buffers[name] = buffer
            self._base = self.first
        self.end = end
        for name, rows in columns.items():
            self.rows(name, first, end)[:] = rows

    def forget_before(self, row: int) -> None:
        """Let go of the rows numbered below `row`."""
        self.first = min(max(self.first, row), self.end)
