"""What the session remembers of its speech: a bounded number of groups of chunks, and the chunks within the horizon."""

import numpy as np

from live_aib.engine.clustering.encounters import Encounters
from live_aib.engine.describing.chunks import Chunk
from live_aib.engine.rolling import Rolling
from live_aib.engine.segmentation.local_speakers import SHORT, WINDOWS
from live_aib.engine.segmentation.segmenter import SLOTS
from live_aib.engine.ticks import TICK_RATE
from live_aib.kernels.jit import Floats, Integers

NOBODY = -1
_PERIOD, _PERIODS = 300 * TICK_RATE, 288  # a group knows how much it spoke in each five minutes of a day


def membership(labels: Integers, count: int | None = None) -> Floats:
    """The matrix (labels, items) that adds up the items of each label. NOBODY's items are left out."""
    rows = np.arange(labels.max(initial=NOBODY) + 1 if count is None else count)
    return np.asarray(rows[:, None] == labels, np.float32)


def shared_ticks(labels: Integers, owners: Integers, speakers: Integers, ticks: Floats) -> Floats:
    """The ticks (labels, speakers) that each label shares with each of `speakers`. The other three are (groups,)."""
    shared: Floats = (membership(labels) * ticks) @ (owners[:, None] == speakers)
    return shared


class Memory:
    """A group starts as one chunk. All that describes it is a sum over its ticks, so folding groups is adding."""

    def __init__(self, ticks: Rolling) -> None:
        self.views: dict[str, Floats] = {}
        self.sums: dict[str, Floats] = {}
        self.owners: Integers = np.zeros(0, np.int64)  # the published speaker of each group
        self.chunks = Rolling()
        self.encounters = Encounters(ticks, self.chunks)
        self._ticks = ticks

    def __len__(self) -> int:
        return len(self.owners)

    @property
    def now(self) -> int:
        """The next tick."""
        return self._ticks.end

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
        periods = np.arange(_PERIODS) == time // _PERIOD % _PERIODS
        for table, values in (
            (self.views, chunk.views),
            (self.sums, sums | {"posteriors": chunk.posteriors, "traits": chunk.traits, "periods": periods}),
        ):
            for name, value in values.items():
                row = np.array([size * value], float if name in sums else "f4")
                table[name] = np.concatenate([table[name], row]) if name in table else row
        slots = np.zeros((1, len(WINDOWS), SLOTS), np.float32)
        slots[0, SHORT, chunk.slot] = 1
        self.chunks.append(
            span=np.array([[chunk.ticks[0], chunk.ticks[-1] + 1]]),
            size=np.array([size], np.float32),
            level=chunk.traits[None, 2],
            group=np.array([len(self)]),
            slots=slots,
            covered=np.zeros((1, 1), np.float32),
            **{name: view[None] for name, view in chunk.views.items()},
        )
        self.owners = np.append(self.owners, NOBODY)

    def fold(self, labels: Integers) -> None:
        """Make one group of all that share a label, and forget those labelled NOBODY. Labels count from 0."""
        pool = membership(labels)
        for table in (self.views, self.sums):
            table.update({name: pool @ rows for name, rows in table.items()})
        self.encounters.fold(pool)
        self.owners = self.owners[pool.argmax(axis=1)]
        self.chunks["group"][:] = np.append(labels, NOBODY)[self.chunks["group"]]

    def forget_before(self, tick: int) -> None:
        """Let go of the chunks that ended before `tick`, but for the last. Their groups stay."""
        if len(self.chunks):
            self.chunks.forget_before(self.chunks.first + int(np.sum(self.chunks["span"][:-1, 1] < tick)))

    def chunk_owners(self) -> Integers:
        """The published speaker (chunks,) of each chunk within the horizon, or NOBODY."""
        owners: Integers = np.append(self.owners, NOBODY)[self.chunks["group"]]
        return owners

    def lull(self) -> float:
        """Ticks since a published speaker's last chunk."""
        owned = self.chunk_owners() != NOBODY
        return float(self.now - self.chunks["span"][owned, 1].max()) if owned.any() else np.inf

    def speech_level(self) -> float:
        """The level of the meeting's ordinary speech, in bels."""
        levels = self.chunks["level"]
        return float(np.partition(levels, rank := len(levels) * 2 // 3)[rank])
