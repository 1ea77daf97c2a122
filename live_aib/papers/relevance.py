"""The relevance variables: a GMM of the recording for each stream, with aligned components."""

from collections.abc import Mapping

import numpy as np

from live_aib.kernels.gmm import Gmm
from live_aib.kernels.jit import Floats, Integers
from live_aib.settings.papers import Stream

MAX_COMPONENTS = 256  # keeps time linear, and I(X;Y), on which the NMI threshold rests, alike for long recordings
# The shared variance is the recording's, divided by this. Delays stay broad, or each pose of a head would be a cluster.
SHARPNESS: dict[Stream, float] = {"mfcc": 8, "tdoa": 3, "modulation": 8, "fdlp": 8}

_BATCH = 200  # steps


def thinned(values: Integers, most: int) -> Integers:
    """The first of `values` and evenly spaced others, `most` at most."""
    return values[np.linspace(0, len(values), min(most, len(values)), endpoint=False, dtype=np.int64)]


def posteriors(name: Stream, stream: Floats, chunks: Integers) -> Floats:
    """p(y|x) (steps, components), averaged over each step of a standardised `stream` (steps, frames, dimensions).

    Each component is fitted to one of the chunks that start at `chunks`, the same one in every stream.
    """
    chosen = thinned(np.arange(len(chunks)), MAX_COMPONENTS)
    sizes = np.diff(chunks, append=len(stream))[chosen]
    means = np.add.reduceat(stream.mean(axis=1), chunks)[chosen] / sizes[:, None]
    gmm = Gmm(sizes / sizes.sum(), means, np.full_like(means, 1 / SHARPNESS[name]))
    shares = np.empty((len(stream), len(chosen)), np.float32)
    for first in range(0, len(stream), _BATCH):
        batch = stream[first : first + _BATCH]
        frames = gmm.posteriors(batch.reshape(-1, batch.shape[2]))
        shares[first : first + _BATCH] = frames.reshape(*batch.shape[:2], -1).mean(axis=1)
    return shares


def combined_posteriors(streams: Mapping[Stream, Floats], weights: Mapping[Stream, float], chunks: Integers) -> Floats:
    """The weighted mean (steps, components) of the streams' posteriors."""
    parts = (posteriors(name, streams[name], chunks) * np.float32(weight) for name, weight in weights.items())
    total = next(parts)
    for part in parts:
        total += part
    return total
