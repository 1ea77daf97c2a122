"""Cuts speech into chunks of one voice, the items of the Information Bottleneck, and describes each."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from live_aib.engine.describing.background import Background
from live_aib.engine.describing.places import place_of
from live_aib.engine.rolling import Rolling
from live_aib.engine.segmentation.local_speakers import SHORT
from live_aib.engine.segmentation.segmenter import OVERLAP, SLOTS, SPEECH
from live_aib.engine.ticks import TICK_RATE
from live_aib.kernels.jit import Floats, Integers

SHORTEST, LONGEST = 3, 12  # ticks
_PAUSE = TICK_RATE // 2  # ends a chunk
_SWING = 0.6  # bels by which speech rises and falls at least, in some range of frequencies
_NOISE_MEMORY = 10 * TICK_RATE

MoreViews = Callable[[Integers], dict[str, Floats]]  # optional descriptions of the ticks with these numbers


@dataclass(frozen=True)
class Chunk:
    """About a second in which one local speaker was heard alone."""

    ticks: Integers
    slot: int
    views: dict[str, Floats]  # unit vectors: "voice", "adapted" (the UBM's means), "place", and optional ones
    posteriors: Floats  # p(y|x) over the UBM's components
    traits: Floats  # the certainty of speech and of overlap, the level, and its height above the noise


def unit(vectors: Floats) -> Floats:
    """`vectors` scaled to length 1 along the last axis; zeros stay zeros."""
    scaled: Floats = vectors / (np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)) + 1e-20)
    return scaled


class ChunkCutter:
    """Follows the short windows' local speakers through the ticks."""

    def __init__(self, ticks: Rolling, background: Background, more_views: MoreViews) -> None:
        self._ticks, self._background, self._more_views = ticks, background, more_views
        self._done = 0
        self._pending: list[list[int]] = [[] for _ in range(SLOTS)]
        self._noise: Floats | float = 0.0  # the pattern of the pauses, which a fan gives a direction

    def cut(self, end: int, last: bool = False) -> list[Chunk]:
        """The chunks completed by the ticks before `end`; if this is the `last` call, the incomplete ones too."""
        first, self._done = self._done, max(self._done, end)
        local = self._ticks.rows("local", first, self._done)[:, SHORT]
        pauses = self._ticks.rows("patterns", first, self._done)[local[:, SPEECH] < 0.1]
        self._noise += (pauses.sum(axis=0, dtype=np.float32) - len(pauses) * self._noise) / _NOISE_MEMORY
        alone = (local[:, :SLOTS].max(axis=1) > 0.5) & (local[:, OVERLAP] < 0.5)
        chunks = []
        for tick, speaker in enumerate(np.where(alone, local[:, :SLOTS].argmax(axis=1), -1).tolist(), first):
            if speaker >= 0:
                self._pending[speaker].append(tick)
            for slot, pending in enumerate(self._pending):
                if pending and (len(pending) == LONGEST or tick - pending[-1] >= _PAUSE):
                    chunks += self._finish(slot)
        return chunks + [chunk for slot in range(SLOTS) if last for chunk in self._finish(slot)]

    def _finish(self, slot: int) -> list[Chunk]:
        numbers, self._pending[slot] = np.array(self._pending[slot], np.int64), []
        ticks, rows = self._ticks, numbers - self._ticks.first
        # In a session's first, short windows the segmentation model takes steady noise for speech.
        if len(rows) < SHORTEST or np.ptp(ticks["levels"][max(0, rows[0] - 2) : rows[-1] + 3], axis=0).max() < _SWING:
            return []
        views = {
            "voice": ticks["voices"][rows].sum(axis=0),
            "adapted": self._background.describe(ticks["cepstra"][rows]),
            "place": place_of(ticks["patterns"][rows].mean(axis=0, dtype=np.float32) - 0.7 * self._noise),
            **self._more_views(numbers),
        }
        local, level = ticks["local"][rows, SHORT].mean(axis=0), ticks["levels"][rows].mean()
        traits = np.array([local[SPEECH], local[OVERLAP], level, level - ticks["floors"][rows].mean()], np.float32)
        units = {name: unit(view) for name, view in views.items()}
        return [Chunk(numbers, slot, units, ticks["posteriors"][rows].mean(axis=0), traits)]
