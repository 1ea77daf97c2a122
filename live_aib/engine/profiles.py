"""What each speaker sounds like, and where they were at a given time."""

import numpy as np

from live_aib.engine.chunks import unit
from live_aib.engine.front_end import TICK_RATE
from live_aib.engine.memory import NOBODY, Memory
from live_aib.kernels.jit import Booleans, Floats

_PLACE_REACH = 15 * TICK_RATE
_LATEST_CHUNKS = 6


class Profiles:
    """The speakers as one clustering left them. Every array has a row for each of `speakers`."""

    def __init__(self, memory: Memory, speakers: list[int]) -> None:
        self.speakers = speakers
        self._memory = memory
        self._owned = (np.array(speakers)[:, None] == memory.owners).astype(np.float32)
        self.ticks = self._owned @ memory.sums["ticks"]
        self._shares = self._owned / self.ticks[:, None].astype(np.float32)
        self.voices = self._shares @ memory.views["voice"]  # the mean of unit vectors: shorter for a varied voice
        self.posteriors = self._shares @ memory.sums["posteriors"]
        self.level = memory.speech_level()
        self._usual_places = self._shares @ memory.views["place"]

    def places(self, tick: int) -> Floats:
        """Each speaker's mean place (speakers, flat) in the chunks nearest to `tick`, since people move."""
        chunks = self._memory.chunks
        nearness = 1 / (1 + ((chunks["span"][:, 0] - tick) / _PLACE_REACH) ** 2)
        weights = (self._chunks_owned() * chunks["size"] * nearness).astype(np.float32)
        total = weights.sum(axis=1, keepdims=True)
        usual = 0.1 * total + 1e-6  # steadies the estimate, and is all that is left beyond the horizon
        places: Floats = (weights @ chunks["place"] + usual * self._usual_places) / (total + usual)
        return places

    def latest_places(self) -> Floats:
        """Each speaker's place (speakers, flat) in their last few chunks; zeros if none lies within the horizon."""
        owned = self._chunks_owned()
        latest = owned & (np.cumsum(owned[:, ::-1], axis=1)[:, ::-1] <= _LATEST_CHUNKS)
        places: Floats = latest.astype(np.float32) @ self._memory.chunks["place"]
        return places

    def _chunks_owned(self) -> Booleans:
        owned: Booleans = (
            np.array(self.speakers)[:, None] == np.append(self._memory.owners, NOBODY)[self._memory.chunks["group"]]
        )
        return owned


def likeness(vectors: Floats) -> Floats:
    """The cosines (speakers, speakers) between the rows of `vectors`."""
    directions = unit(vectors)
    return directions @ directions.T
