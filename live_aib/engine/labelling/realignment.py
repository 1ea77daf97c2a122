"""KL realignment: the one speaker who best explains each tick, in the space of the relevance variables."""

from live_aib.kernels.gmm import softmax
from live_aib.kernels.jit import Floats, Integers
from live_aib.kernels.viterbi import kl_costs, viterbi

_MIN_TICKS = 3
_SWITCH_COST = 2.0


def anchor_costs(scores: Floats, likeness: Floats) -> Floats:
    """KL costs (ticks, speakers) in a stream whose relevance variables are the speakers' own voices or places.

    `scores` (ticks, speakers) are log odds for these anchors; `likeness` (speakers, speakers) holds their cosines.
    """
    return kl_costs(softmax(scores), softmax(4 * likeness))


def realign(costs: Floats, speech: Floats) -> tuple[Integers, Floats]:
    """The speaker of each tick (ticks,), and by how much each speaker's `costs` (ticks, speakers) exceed the least."""
    excess = (costs - costs.min(axis=1, keepdims=True)) * speech[:, None]
    return viterbi(excess, _MIN_TICKS, _SWITCH_COST), excess
