"""Descriptions of a chunk that users may add to the re-clustering: a voice model, and the long-term streams."""

from collections.abc import Callable

import numpy as np

from live_aib.engine.rolling import Rolling
from live_aib.engine.ticks import TICK_FRAMES, TICK_RATE
from live_aib.kernels.jit import Floats, Integers
from live_aib.settings.engine import EngineSettings


class OptionalViews:
    """Reads the chunk's ticks from the `beam`."""

    def __init__(self, settings: EngineSettings, beam: Rolling) -> None:
        self._beam = beam
        self._views: dict[str, Callable[[Floats, Integers], Floats]] = {}
        for name in settings.extra_streams:
            self._views[name] = _LongTermStream(name)
        if settings.voice_model:
            from live_aib.engine.describing.voice_model import VoiceModel

            self._views["voice_model"] = VoiceModel(settings.voice_model)

    def __call__(self, ticks: Integers) -> dict[str, Floats]:
        """A vector from each optional view for the ticks with these numbers."""
        first = max(self._beam.first, int(ticks[0]) - TICK_RATE)
        beam = self._beam.rows("samples", first, self._beam.end)
        return {name: view(beam, ticks - first) for name, view in self._views.items()}


class _LongTermStream:
    """A chunk's mean features, standardised by all frames so far."""

    def __init__(self, name: str) -> None:
        from live_aib.kernels.fdlp import fdlp
        from live_aib.kernels.modulation import modulation_spectrum

        self._features = {"fdlp": fdlp, "modulation": modulation_spectrum}[name]
        self._features(np.zeros(16_000, np.float32))  # compiles it
        self._moments: Floats | float = 0.0

    def __call__(self, beam: Floats, rows: Integers) -> Floats:
        features = self._features(np.pad(beam, ((0, max(0, TICK_RATE - len(beam))), (0, 0))).ravel())
        frames = features.reshape(-1, TICK_FRAMES, features.shape[1])[rows].reshape(-1, features.shape[1])
        self._moments += np.array([(frames**power).sum(axis=0) for power in range(3)], np.float64)
        count, total, squares = np.asarray(self._moments)
        spread = np.sqrt(np.maximum(squares / count - (total / count) ** 2, 1e-12))
        standardised: Floats = (frames.mean(axis=0) - total / count) / spread
        return standardised
