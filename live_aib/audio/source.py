"""What a live session needs from a microphone array or a replayed recording."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from live_aib.events import Event

if TYPE_CHECKING:
    from live_aib.engine.diarizer import Diarizer

Block = NDArray[np.float32]  # (samples, channels), full scale at 1
Geometry = tuple[tuple[float, ...], ...]  # metres, one position for each channel; empty if unknown

BLOCK_SECONDS = 0.1  # of audio that arrives in real time: every stride ends with a block, so no label waits for one


@dataclass(frozen=True)
class Lost:
    """Audio that never arrived. Counting it keeps later times true."""

    samples: int
    reason: str


def feed(diarizer: "Diarizer", audio: Block | Lost) -> list[Event]:
    """Give the engine what a source yields."""
    return diarizer.skip(audio.samples, audio.reason) if isinstance(audio, Lost) else diarizer.push(audio)


class Source(Protocol):
    """Entering opens the audio and sets the attributes; iterating starts the clock and yields the audio in order."""

    channels: int
    rate: int
    duration: float | None  # seconds, where known in advance
    geometry: Geometry
    notes: list[str]  # for the user; grows while the source runs

    @property
    def lag(self) -> float:
        """Seconds of audio that have arrived and have not been taken yet."""

    def stop(self) -> None:
        """End the iteration after what was already captured. Call it on the event loop."""

    async def __aenter__(self) -> Self: ...

    async def __aexit__(self, *exception: object) -> None: ...

    def __aiter__(self) -> AsyncIterator[Block | Lost]: ...
