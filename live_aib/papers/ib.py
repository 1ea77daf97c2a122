"""The Information Bottleneck systems, `aib` and `multistream`, from the posteriors on."""

import numpy as np

from live_aib.kernels.bottleneck import agglomerate, clusters_by_mdl, clusters_by_nmi, partition, refine
from live_aib.kernels.jit import Floats, Integers
from live_aib.papers.mixtures import Mixtures
from live_aib.papers.realignment import gmm_states, kl_states, realign
from live_aib.papers.relevance import thinned
from live_aib.papers.steps import Speech, steps_in
from live_aib.settings.papers import PaperSettings

MAX_CHUNKS = 6000  # aIB compares every pair; past four hours of speech, chunks grow in place of their number


def chunks_of(speech: Speech, settings: PaperSettings) -> Integers:
    """The speech steps at which the chunks start."""
    return thinned(speech.chunks(settings.chunk_seconds), MAX_CHUNKS)


class Hierarchy:
    """The aIB merges of the `chunks`, given `posteriors` (steps, components), and the diarization at each level."""

    def __init__(self, posteriors: Floats, chunks: Integers, settings: PaperSettings) -> None:
        self._posteriors, self._settings = posteriors, settings
        self._sizes = np.diff(chunks, append=len(posteriors))
        self._joint = np.add.reduceat(posteriors, chunks)
        self._merges, _ = agglomerate(self._joint, settings.beta)

    def count(self, settings: PaperSettings) -> int:
        """How many speakers the count rule of `settings` finds."""
        if settings.count_rule == "mdl":
            return clusters_by_mdl(self._joint, self._merges, settings.mdl_draws)
        return clusters_by_nmi(self._joint, self._merges, settings.nmi_threshold)

    def labels(self, count: int, mixtures: Mixtures, fewest: int = 1) -> Integers:
        """The cluster of each step, from `count` clusters of chunks. Realignment may empty all but `fewest`."""
        settings, multistream = self._settings, self._settings.method == "multistream"
        clusters = partition(self._merges, len(self._joint), count)
        if multistream and settings.sequential:
            clusters = refine(self._joint, clusters, settings.beta)
        labels = np.repeat(clusters, self._sizes)
        if not settings.realign:
            return labels
        if multistream:
            return realign(labels, kl_states(self._posteriors), steps_in(settings.kl_turn_seconds), fewest)
        return realign(labels, gmm_states(mixtures), steps_in(settings.min_turn_seconds), fewest)
