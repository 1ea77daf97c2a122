"""Two small networks, fitted on simulated meetings: is this somebody, and are these two the same person?"""

import numpy as np

from live_aib.engine.clustering.evidence import Evidence
from live_aib.engine.networks import MODELS, load_network
from live_aib.engine.ticks import TICK_RATE
from live_aib.kernels.jit import Floats, Integers

_ONE_VOICE = 0.87  # the agreement at which a voice model is undecided


class Judge:
    """Log odds on clusters."""

    def __init__(self) -> None:
        self._same_person = load_network(MODELS / "same_person.onnx")
        self._somebody = load_network(MODELS / "somebody.onnx")

    def same_person(self, evidence: Evidence, smaller: Integers, larger: Integers) -> Floats:
        """That the clusters `smaller` (pairs,) and `larger` (pairs,) are one person."""
        odds = self._same_person(evidence.of_pairs(smaller, larger))[:, 0]
        return odds + _voice_model_odds(evidence, smaller, larger)

    def somebody(self, evidence: Evidence) -> Floats:
        """That each cluster is one person's speech, and neither a noise nor a blend."""
        return self._somebody(evidence.of_one())[:, 0]


def _voice_model_odds(evidence: Evidence, smaller: Integers, larger: Integers) -> Floats | float:
    """A user's model was not there when the judge was fitted, so its say is added, by how much speech backs it."""
    if "voice_model" not in evidence.views:
        return 0.0
    ticks, agreement = evidence.ticks[smaller], evidence.agreement[evidence.views.index("voice_model"), smaller, larger]
    odds: Floats = ticks / (ticks + 3 * TICK_RATE) * np.clip(60 * (agreement - _ONE_VOICE), -10, 10)
    return odds
