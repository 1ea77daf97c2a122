"""Compiles the kernels that only speech reaches."""

import numpy as np

from live_aib.engine.describing.places import match_places
from live_aib.kernels import bottleneck
from live_aib.kernels.delays import BANDS
from live_aib.kernels.viterbi import viterbi


def compile_kernels() -> None:
    """Call each once, with the types that the engine uses."""
    joint = np.ones((2, 2), np.float32)
    merges, _ = bottleneck.agglomerate(joint)
    bottleneck.refine(joint, bottleneck.partition(merges, 2, 1))
    bottleneck.information_path(joint, merges)
    viterbi(joint)
    match_places(np.zeros((1, 2, BANDS), np.int8), np.ones((1, 2 * BANDS), np.float32), np.ones(1, bool))
