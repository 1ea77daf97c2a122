"""The same samples in blocks of another length."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Sample = TypeVar("Sample", bound=np.generic)


def in_pieces(blocks: Iterable[NDArray[Sample]], size: int, shortest: int = 0) -> Iterator[NDArray[Sample]]:
    """`size` samples at a time, and then the rest. A rest below `shortest` joins the piece before it."""
    held: list[NDArray[Sample]] = []
    length = 0
    for block in blocks:
        held.append(block)
        length += len(block)
        if (ready := (length - shortest) // size * size) > 0:
            joined = np.concatenate(held)
            yield from (joined[first : first + size] for first in range(0, ready, size))
            held, length = [joined[ready:].copy()], length - ready
    if length:
        yield np.concatenate(held)
