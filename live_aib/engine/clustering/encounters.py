"""What the session has shown of pairs of groups: whether they were one local speaker or two, and kept company."""

import numpy as np

from live_aib.engine.rolling import Rolling
from live_aib.engine.segmentation.local_speakers import LONG, SHORT, VOTES, WINDOWS
from live_aib.engine.segmentation.segmenter import LONG_WINDOW, SLOTS
from live_aib.engine.ticks import TICK_RATE
from live_aib.kernels.jit import Floats

_NEIGHBOURS = 8  # earlier chunks that may share a window with a chunk
_SPELL, _SPELL_CHUNKS = 15 * TICK_RATE, 50


class Encounters:
    """A chunk is counted for good once no long window can cover it any more, and until then afresh at every call."""

    def __init__(self, ticks: Rolling, chunks: Rolling) -> None:
        self._ticks, self._chunks = ticks, chunks
        self._pairs, self._heard = np.zeros((2 * len(WINDOWS) + 1, 0, 0)), np.zeros((0, 2))
        self._unsettled = 0  # the number of a chunk

    def tables(self, groups: int) -> tuple[Floats, Floats, Floats]:
        """Three tables on the groups.

        Links (4, groups, groups): how often two groups' chunks were one voice in short windows, two voices there, and
        the same in long windows. Company (groups, groups): inner products of when they spoke, to a quarter of a minute.
        Heard (groups, 2): the ticks that long windows took for speech, and those that they covered.
        """
        chunks, new = self._chunks, (0, groups - len(self._heard))
        first = max(self._unsettled, chunks.first)
        self._consult_long_windows(first)
        settled = chunks.rows("span", first, chunks.end)[:, 1] < self._ticks.end - LONG_WINDOW
        self._unsettled = first + int(np.cumprod(settled).sum())
        pairs, heard = self._count(first, self._unsettled, groups)
        self._pairs = np.pad(self._pairs, ((0, 0), new, new)) + pairs
        self._heard = np.pad(self._heard, (new, (0, 0))) + heard
        pairs, heard = self._count(self._unsettled, chunks.end, groups)
        pairs += self._pairs
        return pairs[:-1], pairs[-1], heard + self._heard

    def fold(self, pool: Floats) -> None:
        """Follow the groups into their unions, which `pool` (unions, groups) adds up."""
        pool = pool[:, : len(self._heard)]
        self._pairs, self._heard = pool @ self._pairs @ pool.T, pool @ self._heard

    def _consult_long_windows(self, first: int) -> None:
        """Note which of their local speakers each chunk from `first` on belongs to, and how much of it they covered."""
        columns = (self._chunks.rows(name, first, self._chunks.end) for name in ("span", "slots", "covered"))
        for (start, end), slots, covered in zip(*columns, strict=True):
            if start >= self._ticks.first:
                local = self._ticks.rows("local", start, end)
                weights = local[:, SHORT, :SLOTS] @ slots[SHORT]
                slots[LONG] = weights @ local[:, LONG, :SLOTS] / (weights.sum() + 1e-6)
                covered[:] = np.count_nonzero(local[:, LONG, VOTES]) / len(local)

    def _count(self, first: int, end: int, groups: int) -> tuple[Floats, Floats]:
        """What the chunks from `first` to `end` add, each paired with those before it."""
        earliest = max(self._chunks.first, first - _SPELL_CHUNKS)
        spans, slots, sizes, covered, members = (
            self._chunks.rows(name, earliest, end) for name in ("span", "slots", "size", "covered", "group")
        )
        new, by_window = slice(first - earliest, None), slots.transpose(1, 0, 2)
        behind = np.arange(first, end)[:, None] - np.arange(earliest, end)
        pause, reach = np.maximum(0, spans[new, :1] - spans[:, 1]), np.subtract(WINDOWS, TICK_RATE)[:, None, None]
        nearness = np.maximum(0, 1 - pause / reach) * ((behind > 0) & (behind <= _NEIGHBOURS))
        speech, spells = by_window.sum(axis=2).clip(max=1), spans[:, 0] // _SPELL
        same = by_window[:, new] @ by_window.transpose(0, 2, 1)
        votes = np.stack([same, np.maximum(0, speech[:, new, None] * speech[:, None] - same)], 1) * nearness[:, None]
        company = np.outer(sizes[new], sizes) * (spells[new, None] == spells) * np.heaviside(behind, 0.5)
        pool = np.asarray(np.arange(groups)[:, None] == members, float)
        pairs = pool[:, new] @ np.concatenate([*votes, company[None]]) @ pool.T
        heard = covered * sizes[:, None] * np.column_stack([speech[LONG], np.ones(len(sizes))])
        return pairs + pairs.transpose(0, 2, 1), pool[:, new] @ heard[new]
