"""The relevance variables: each stream has its own, and their distributions stand side by side, scaled by weight."""

import numpy as np

from live_aib.engine.clustering.memory import Memory
from live_aib.kernels.gmm import softmax
from live_aib.kernels.jit import Floats

WEIGHTS = {
    "posteriors": 0.1,
    "adapted": 0.15,
    "voice": 0.75,
    "place": 1.0,
    "voice_model": 1.5,
    "modulation": 0.1,
    "fdlp": 0.1,
}
_SHARPNESS = 4.0


def relevance(memory: Memory, products: dict[str, Floats]) -> Floats:
    """p(x, y), shape (groups, relevance variables), from the inner `products` (groups, groups) of each view.

    The UBM's relevance variables are its components. A view's are the groups themselves, as anchors: a voice or a
    delay pattern becomes one by being heard.
    """
    ticks = memory.sums["ticks"][:, None]
    streams = [WEIGHTS["posteriors"] * memory.sums["posteriors"] / ticks]
    for name, product in products.items():
        if product.any():
            distances = 1 - cosines(product)
            streams.append(WEIGHTS[name] * softmax(-_SHARPNESS * distances / (distances.mean() + 1e-6)))
    # With its true mass, the main talker would be split again and again before a quiet one got a cluster.
    joint: Floats = np.concatenate(streams, axis=1) * ticks**0.25
    return joint


def cosines(products: Floats) -> Floats:
    """Cosines (..., items, items) from inner products of the same shape."""
    lengths = np.sqrt(np.diagonal(products, axis1=-2, axis2=-1)) + 1e-9
    scaled: Floats = products / lengths[..., None] / lengths[..., None, :]
    return scaled
