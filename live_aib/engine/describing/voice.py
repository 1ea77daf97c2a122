"""The project's own voice network, run on a stream."""

import numpy as np

from live_aib.engine.networks import MODELS, load_network
from live_aib.engine.ticks import TICK_FRAMES
from live_aib.kernels.jit import Floats

DIMENSIONS = 128
CONTEXT = 15  # frames that the network hears before each tick


class VoiceStream:
    """Gives each tick a vector. Their sum over any of a person's speech points in that voice's direction."""

    def __init__(self) -> None:
        self._network = load_network(MODELS / "voice.onnx")
        self._context: Floats | None = None

    def __call__(self, mel: Floats, audible: bool) -> Floats:
        """Vectors (ticks, DIMENSIONS) for the next `mel` (ticks * TICK_FRAMES, MELS); zeros unless it is `audible`."""
        frames = np.concatenate([mel[:1].repeat(CONTEXT, axis=0) if self._context is None else self._context, mel])
        self._context = frames[-CONTEXT:]
        return self._network(frames) if audible else np.zeros((len(mel) // TICK_FRAMES, DIMENSIONS), np.float32)
