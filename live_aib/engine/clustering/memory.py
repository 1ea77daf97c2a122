"""What the session remembers of its speech: a bounded number of groups of chunks, and the chunks within the horizon."""

import numpy as np

from live_aib.engine.describing.chunks import Chunk, long_view
from live_aib.engine.rolling import Rolling
from live_aib.engine.segmentation.local_speakers import LONG, VOTES, WINDOWS
from live_aib.engine.segmentation.segmenter import LONG_WINDOW, SLOTS
from live_aib.engine.ticks import TICK_RATE
from live_aib.kernels.jit import Floats, Integers

NOBODY = -1
_NEIGHBOURS = 8  # later chunks that may share a window with a chunk
_SPELL = 15 * TICK_RATE


def membership(labels: Integers, count: int | None = None) -> Floats:
    """The matrix (labels, items) that adds up the items of each label. NOBODY's items are left out."""
    rows = np.arange(labels.max(initial=NOBODY) + 1 if count is None else count)
    return np.asarray(rows[:, None] == labels, np.float32)


class Memory:
    """A group starts as one chunk. All that describes it is a sum over its ticks, so folding groups is adding."""

    def __init__(self, ticks: Rolling) -> None:
        self.views: dict[str, Floats] = {}
        self.sums: dict[str, Floats] = {}
        self.owners: Integers = np.zeros(0, np.int64)  # the published speaker of each group
        self.chunks = Rolling()
        self._ticks = ticks
        self._unsettled = 0  # the first chunk that a long window may yet cover

    def __len__(self) -> int:
        return len(self.owners)

    @property
    def live_pairs(self) -> int:
        """How many pairs of microphones are in use."""
        return int(self._ticks["live_pairs"][-1].sum())

    def products(self) -> dict[str, Floats]:
        """The inner products (groups, groups) of each view. With one microphone left, places are void."""
        return {name: sums @ sums.T * (name != "place" or self.live_pairs > 0) for name, sums in self.views.items()}

    def add(self, chunk: Chunk) -> None:
        """Make `chunk` a group of its own."""
        size, time = len(chunk.ticks), chunk.ticks.mean()
        sums = {"ticks": 1, "sizes": size, "time": time, "time²": time**2}
        for table, values in (
            (self.views, chunk.views),
            (self.sums, sums | {"posteriors": chunk.posteriors, "traits": chunk.traits}),
        ):
            for name, value in values.items():
                row = np.array([size * value], float if name in sums else "f4")
                table[name] = np.concatenate([table[name], row]) if name in table else row
        slots = np.zeros((1, len(WINDOWS), SLOTS), np.float32)
        slots[0, 0, chunk.slot] = 1
        self.chunks.append(
            span=np.array([[chunk.ticks[0], chunk.ticks[-1] + 1]]),
            size=np.array([size], np.float32),
            level=chunk.traits[None, 2],
            group=np.array([len(self)]),
            slots=slots,
            covered=np.zeros(1, np.float32),
            **{name: view[None] for name, view in chunk.views.items()},
        )
        self.owners = np.append(self.owners, NOBODY)

    def fold(self, labels: Integers) -> None:
        """Make one group of all that share a label, and forget those labelled NOBODY. Labels count from 0."""
        pool = membership(labels)
        for table in (self.views, self.sums):
            table.update({name: pool @ rows for name, rows in table.items()})
        self.owners = self.owners[pool.argmax(axis=1)]
        self.chunks["group"][:] = np.append(labels, NOBODY)[self.chunks["group"]]

    def forget_before(self, tick: int) -> None:
        """Let go of the chunks that ended before `tick`, but for the last. Their groups stay."""
        if len(self.chunks):
            self.chunks.forget_before(self.chunks.first + int(np.sum(self.chunks["span"][:-1, 1] < tick)))

    def lull(self) -> float:
        """Ticks since a published speaker's last chunk."""
        owned = np.append(self.owners, NOBODY)[self.chunks["group"]] != NOBODY
        return float(self._ticks.end - self.chunks["span"][owned, 1].max()) if owned.any() else np.inf

    def speech_level(self) -> float:
        """The level of the meeting's ordinary speech, in bels."""
        levels = self.chunks["level"]
        return float(np.partition(levels, rank := len(levels) * 2 // 3)[rank])

    def local_evidence(self) -> tuple[Floats, Floats]:
        """What the segmentation model heard within the horizon.

        First, (4, groups, groups): how often two groups' chunks were one voice in short windows, two voices there,
        and the same in long windows. Second, (groups, 2): ticks that long windows took for speech, and covered.
        """
        self._settle()
        groups, spans, slots = self.chunks["group"] + 1, self.chunks["span"], self.chunks["slots"]
        a = np.repeat(np.arange(len(groups)), _NEIGHBOURS)
        b = a + np.tile(np.arange(1, _NEIGHBOURS + 1), len(groups))
        a, b = a[b < len(groups)], b[b < len(groups)]
        speech, size = slots.sum(axis=2).clip(max=1), len(self) + 1
        nearness = np.maximum(0, 1 - np.maximum(0, spans[b, :1] - spans[a, 1:]) / (np.array(WINDOWS) - TICK_RATE))
        same = np.einsum("pws,pws->pw", slots[a], slots[b])
        votes = np.stack([same, np.maximum(0, speech[a] * speech[b] - same)], axis=2) * nearness[..., None]
        pairs = groups[a] * size + groups[b]
        links = np.array([np.bincount(pairs, kind, size * size) for kind in votes.reshape(len(pairs), 4).T])
        links = links.reshape(4, size, size)[:, 1:, 1:]
        covered = self.chunks["covered"] * self.chunks["size"]
        heard = [np.bincount(groups, weights, size)[1:] for weights in (covered * speech[:, LONG], covered)]
        return links + links.transpose(0, 2, 1), np.transpose(heard)

    def company(self) -> Floats:
        """Inner products (groups, groups) of when the groups spoke within the horizon, to a quarter of a minute."""
        spells = self.chunks["span"][:, 0] // _SPELL
        presence = np.zeros((len(self) + 1, np.ptp(spells) + 1))
        np.add.at(presence, (self.chunks["group"] + 1, spells - spells.min()), self.chunks["size"])
        return presence[1:] @ presence[1:].T

    def _settle(self) -> None:
        chunks, ticks = self.chunks, self._ticks
        for row in range(max(0, self._unsettled - chunks.first), len(chunks)):
            first, end = chunks["span"][row]
            if first >= ticks.first:
                chunks["slots"][row, LONG] = long_view(ticks, first, end, chunks["slots"][row, 0].argmax())
                chunks["covered"][row] = np.mean(ticks.rows("local", first, end)[:, LONG, VOTES] > 0)
            if end < ticks.end - LONG_WINDOW:
                self._unsettled = chunks.first + row + 1
