"""What each speaker sounds like, and where they were at a given time."""

import numpy as np

from live_aib.engine.clustering.memory import Memory
from live_aib.engine.describing.chunks import unit
from live_aib.engine.ticks import TICK_RATE
from live_aib.kernels.jit import Booleans, Floats

_PLACE_REACH = 15 * TICK_RATE
_LATEST_CHUNKS = 6
_VOICE_MODEL_WEIGHT = 2.0


class Profiles:
    """The speakers as one clustering left them. Every array has a row for each of `speakers`."""

    def __init__(self, memory: Memory, speakers: list[int]) -> None:
        self.speakers = speakers
        self._memory = memory
        self._owned = (np.array(speakers)[:, None] == memory.owners).astype(np.float32)
        self.ticks = self._owned @ memory.sums["ticks"]
        self._shares = self._owned / self.ticks[:, None].astype(np.float32)
        self._means = {name: self._shares @ sums for name, sums in memory.views.items()}
        self.voices = self._means["voice"]  # the mean of unit vectors: shorter for a varied voice
        self.posteriors = self._shares @ memory.sums["posteriors"]
        self.level = memory.speech_level()

    def places(self, tick: int) -> Floats:
        """Each speaker's mean place (speakers, flat) in the chunks nearest to `tick`, since people move."""
        chunks = self._memory.chunks
        nearness = 1 / (1 + ((chunks["span"][:, 0] - tick) / _PLACE_REACH) ** 2)
        weights = (self._chunks_owned() * chunks["size"] * nearness).astype(np.float32)
        total = weights.sum(axis=1, keepdims=True)
        usual = 0.1 * total + 1e-6  # steadies the estimate, and is all that is left beyond the horizon
        places: Floats = (weights @ chunks["place"] + usual * self._means["place"]) / (total + usual)
        return places

    def latest_places(self) -> Floats:
        """Each speaker's place (speakers, flat) in their last few chunks; zeros if none lies within the horizon."""
        owned = self._chunks_owned()
        latest = owned & (np.cumsum(owned[:, ::-1], axis=1)[:, ::-1] <= _LATEST_CHUNKS)
        places: Floats = latest.astype(np.float32) @ self._memory.chunks["place"]
        return places

    def chunk_verdicts(self, first: int, end: int) -> Floats:
        """What the chunk that holds each tick says (ticks, speakers, 4), and zeros where there is none.

        It is the speaker's; it is anybody's; by how much the speaker leads by voice, and by the UBM's means.
        """
        chunks = self._memory.chunks
        spans = np.clip(chunks["span"] - first, 0, end - first)
        rows = np.flatnonzero(spans[:, 0] < spans[:, 1])
        owned = self._chunks_owned()[:, rows].T
        fits = {name: chunks[name][rows] @ unit(means).T for name, means in self._means.items() if name != "place"}
        anybody = np.broadcast_to(owned.any(axis=1, keepdims=True), owned.shape)
        voices = fits["voice"] + _VOICE_MODEL_WEIGHT * fits.get("voice_model", 0)
        of_chunks = np.dstack([owned, anybody, lead(voices), lead(fits["adapted"])])
        verdicts = np.zeros((end - first, *of_chunks.shape[1:]), np.float32)
        for (start, stop), verdict in zip(spans[rows].tolist(), of_chunks, strict=True):
            verdicts[start:stop] = verdict
        return verdicts

    def _chunks_owned(self) -> Booleans:
        owned: Booleans = np.array(self.speakers)[:, None] == self._memory.chunk_owners()
        return owned


def lead(fits: Floats) -> Floats:
    """By how much each of `fits` (items, speakers) exceeds the best of the other speakers'."""
    second, best = np.sort(np.concatenate([np.zeros_like(fits[:, :1]), fits], axis=1), axis=1)[:, -2:].T[..., None]
    leads: Floats = fits - np.where(fits == best, second, best)
    return leads


def likeness(vectors: Floats) -> Floats:
    """The cosines (speakers, speakers) between the rows of `vectors`."""
    directions = unit(vectors)
    return directions @ directions.T
