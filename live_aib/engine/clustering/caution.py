"""The log odds that it takes to change who the speakers are. They were chosen on the development meetings."""

from typing import NamedTuple

import numpy as np

from live_aib.engine.ticks import TICK_RATE
from live_aib.kernels.jit import Floats


class Caution(NamedTuple):
    """One value of each for every cluster."""

    to_announce: Floats  # that a new cluster is none of the others
    to_merge: Floats  # that two published speakers are one
    to_appear: Floats  # that a new cluster is somebody
    to_stay: Floats  # that a published speaker is somebody
    with_plenty: Floats  # on top of those two after much speech, when leftovers are likelier than people
    seat: Floats  # for a `succession`: a voice changes more often than a seat's owner, unlike in the training meetings
    per_span: Floats  # for merging a small cluster: every further ten minutes bring strays, but seldom people


# New speech is announced quickly and then left alone. Once it has had time to prove itself, it gets no favours.
_NEW_AND_RIPE = {
    "to_announce": (0.5, 1.5),
    "to_merge": (2, 0),
    "to_appear": (0, 1),
    "to_stay": (-1, 0),
    "with_plenty": (0, 2.5),
    "seat": (0, 3),
    "per_span": (0, 0.5),
}
_RIPENING = 30 * TICK_RATE, 90 * TICK_RATE


def caution_at(ages: Floats) -> Caution:
    """For clusters whose speech is this many ticks old, on average."""
    return Caution(**{name: np.interp(ages, _RIPENING, odds) for name, odds in _NEW_AND_RIPE.items()})
