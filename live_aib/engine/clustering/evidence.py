"""The evidence on which clusters are judged: is this somebody, and are these two the same person?"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from live_aib.engine.clustering.memory import Memory, membership
from live_aib.engine.clustering.streams import cosines
from live_aib.engine.ticks import TICK_RATE
from live_aib.kernels.jit import Booleans, Floats, Integers

VIEWS = ("voice", "adapted", "place")
_TICKS, _SIZES, _TIME, _TIME_SQUARED, _HEARD, _COVERED = range(6)  # columns of the totals; the traits follow
_USUAL_SPREAD = np.array([[0.5], [0.3], [0.6]])  # stands in, for each view, until a cluster has several chunks
PLENTY = 200 * TICK_RATE  # the judge was fitted on short meetings, so more speech counts as this much


@dataclass(frozen=True)
class Evidence:
    """Sums over the chunks of some clusters, and over pairs of them."""

    labels: Integers  # (groups,): the cluster of each of the memory's groups
    views: tuple[str, ...]  # VIEWS first
    products: Floats  # (views, clusters, clusters)
    links: Floats  # (4, clusters, clusters), from `Encounters.tables`
    company: Floats  # (clusters, clusters), from the same
    nearest_places: Floats  # (clusters, clusters): the cosine of their two most similar parts
    sounds: Floats  # (clusters, components): the UBM's posteriors
    periods: Floats  # (clusters, periods): the ticks in each five minutes
    totals: Floats  # (clusters, columns)
    session: Floats  # what holds for all: the number of microphone pairs, and how alike any two chunks are

    @classmethod
    def gather(cls, memory: Memory, products: dict[str, Floats]) -> "Evidence":
        """The evidence on the groups of `memory`, given the inner `products` of each view."""
        links, company, heard = memory.encounters.tables(len(memory))
        sums, stacked = memory.sums, np.array(list(products.values()), np.float64)
        traits = sums["traits"] - np.outer(sums["ticks"], [0, 0, memory.speech_level(), 0])
        totals = np.column_stack([sums["ticks"], sums["sizes"], sums["time"], sums["time²"], heard, traits])
        pairs = memory.live_pairs
        session = [pairs > 0, np.log1p(pairs), *stacked[: len(VIEWS)].sum(axis=(1, 2)) / sums["ticks"].sum() ** 2]
        session.append(np.log(min(sums["ticks"].sum(), PLENTY)))
        tables = stacked, links, company, cosines(products["place"]), sums["posteriors"], sums["periods"], totals
        return cls(np.arange(len(memory)), tuple(products), *tables, np.array(session))

    def pooled(self, labels: Integers) -> "Evidence":
        """The evidence on the unions of the clusters that share a label. Labels count from 0."""
        pool, order = membership(labels).astype(np.float64), np.argsort(labels, kind="stable")
        starts = np.searchsorted(labels[order], np.arange(len(pool)))
        nearest = np.maximum.reduceat(np.maximum.reduceat(self.nearest_places[order], starts)[:, order], starts, axis=1)
        products, links, company = (pool @ table @ pool.T for table in (self.products, self.links, self.company))
        tables = products, links, company, nearest, pool @ self.sounds, pool @ self.periods, pool @ self.totals
        return Evidence(labels[self.labels], self.views, *tables, self.session)

    def tempered(self) -> "Evidence":
        """As if each cluster held only as many of its chunks as its busiest ten minutes do.

        Hours of clustering distil everybody's oddest chunks into clusters that are distinct and sizeable, but never
        speak much at a time. Tempered, they weigh as little as in a short meeting.
        """
        busiest = (self.periods + np.roll(self.periods, 1, axis=1)).max(axis=1)
        shares = np.minimum(1, busiest / self.ticks)
        if shares.min() > 0.999:
            return self
        totals, (within, pairs) = self.totals * shares[:, None], self._within
        totals[:, _SIZES] = np.minimum(totals[:, _SIZES], totals[:, _TICKS] ** 2)
        # Two chunks are as alike as before, but more of a cluster's products are now those of a chunk with itself.
        own = totals[:, _SIZES] + (totals[:, _TICKS] ** 2 - totals[:, _SIZES]) * within / np.maximum(pairs, 1)
        products = np.where(np.eye(len(shares)), own[:, None], self.products * np.outer(shares, shares))
        products *= self.products.any(axis=(1, 2), keepdims=True)  # void places stay void
        links = self.links * np.minimum.outer(shares, shares)
        return replace(self, products=products, links=links, sounds=self.sounds * shares[:, None], totals=totals)

    @property
    def ticks(self) -> Floats:
        """How much speech each cluster has."""
        return self.totals[:, _TICKS]

    @property
    def time(self) -> Floats:
        """The mean tick (clusters,) of each cluster's speech."""
        mean: Floats = self.totals[:, _TIME] / self.ticks
        return mean

    @cached_property
    def likeness(self) -> Floats:
        """The mean cosine (views, clusters, clusters) between a chunk of one cluster and a chunk of the other."""
        mean: Floats = self.products / np.outer(self.ticks, self.ticks)
        return mean

    @cached_property
    def agreement(self) -> Floats:
        """`likeness` over that within each cluster: near 1 for one voice, whatever the model."""
        within, pairs = self._within
        usual = (within.sum(axis=1, keepdims=True) + TICK_RATE**2 * _USUAL_SPREAD[0]) / (pairs.sum() + TICK_RATE**2)
        roots = np.sqrt(np.maximum((within + 4 * TICK_RATE**2 * usual) / (pairs + 4 * TICK_RATE**2), 0.05))
        ratio: Floats = self.likeness / roots[:, None] / roots[..., None]
        return ratio

    def repeats(self) -> Booleans:
        """Clusters (clusters,) whose chunks are more alike than any talker's: one sound, played again and again."""
        alike: Booleans = self._coherence[VIEWS.index("adapted")] > 0.75
        return alike

    @cached_property
    def variety(self) -> Floats:
        """The entropy (clusters,) of the sounds, as if of 1.2 s. Words have many sounds; a laugh repeats one."""
        shares = self.sounds / self.ticks[:, None]
        entropy: Floats = -(shares * np.log(shares + 1e-9)).sum(axis=1) - np.log(np.minimum(self.ticks / 12, 3)) / 2
        return entropy

    def conversation(self) -> Floats:
        """From 0 to 1 (clusters, clusters): both have much speech, from different seats, in the same minutes."""
        places = self._directions[VIEWS.index("place")]
        much = np.minimum(1, np.minimum.outer(self.ticks, self.ticks) / (10 * TICK_RATE))
        share: Floats = much * ((places < 0.6) & (self._together > 0.1) & places.any())
        return share

    def succession(self) -> Floats:
        """From 0 to 1 (clusters, clusters): both have much speech, from one seat, but they do not converse."""
        one_seat = self._directions[VIEWS.index("place")] > 0.95
        seconds = np.minimum.outer(self.ticks, self.ticks) / TICK_RATE
        much = np.interp(seconds, [0, 15, 80, 150], [0, 1, 1, 0])  # two long talks from a lectern are two people's
        conversing = (self._together > 0.1) | (self.links[-1] > 12)
        share: Floats = much * (one_seat & ~conversing)
        return share

    @cached_property
    def _directions(self) -> Floats:
        return cosines(self.products[: len(VIEWS)])

    @cached_property
    def _together(self) -> Floats:
        return cosines(self.company)

    @cached_property
    def _within(self) -> tuple[Floats, Floats]:
        """The products (views, clusters) between two chunks of one cluster, and their weight (clusters,)."""
        sizes = self.totals[:, _SIZES]
        return np.diagonal(self.products, axis1=1, axis2=2) - sizes, self.ticks**2 - sizes

    @cached_property
    def _coherence(self) -> Floats:
        """The mean cosine (VIEWS, clusters) between two chunks of one cluster."""
        within, pairs = self._within
        mean: Floats = (within[: len(VIEWS)] + TICK_RATE**2 * _USUAL_SPREAD) / (pairs + TICK_RATE**2)
        return mean

    def of_one(self) -> Floats:
        """Features (clusters, features) for "is this somebody?"."""
        return np.column_stack([self._of_clusters, self.variety])

    @cached_property
    def _of_clusters(self) -> Floats:
        ticks, sizes, heard, covered = self.totals[:, [_TICKS, _SIZES, _HEARD, _COVERED]].T
        others = self.likeness[: len(VIEWS)] - 2 * np.eye(len(ticks))
        rivals = others.max(axis=2).clip(min=0)
        traits = self.totals[:, _COVERED + 1 :].T / ticks
        session = np.repeat(self.session[:, None], len(ticks), axis=1)
        sizing = [np.log(np.minimum(ticks, PLENTY)), sizes / ticks]
        hearing = [(heard + 2) / (covered + 2.5), np.minimum(1, covered / TICK_RATE)]
        return np.concatenate([sizing, hearing, traits, self._coherence, rivals, session]).T

    def of_pairs(self, smaller: Integers, larger: Integers) -> Floats:
        """Features (pairs, features) for "are these two the same person?"."""
        time = self.time
        spread = np.sqrt(np.maximum(0, self.totals[:, _TIME_SQUARED] / self.ticks - time**2)) + 3 * TICK_RATE
        apart = np.abs(time[:, None] - time) / (spread[:, None] + spread)  # one may have ended when the other began
        directions, nearest = self._directions, self.nearest_places[None]
        plain = [directions, self.likeness[: len(VIEWS)], np.log1p(self.links), np.log1p(apart)[None], nearest]
        finer = [
            self.agreement[: len(VIEWS)],
            np.log(1.01 - np.concatenate([directions, nearest])),
            np.sqrt(self._together)[None],
        ]
        before, after = (np.concatenate(tables)[:, smaller, larger].T for tables in (plain, finer))
        return np.hstack([before, self._of_clusters[smaller, : -len(self.session)], self._of_clusters[larger], after])
