"""The colour that a microphone, a room or a pose gives a voice."""

import numpy as np

from live_aib.kernels.features import MELS
from live_aib.kernels.jit import Floats

# Fine ripples matter: left alone, they let a network recognise the recording in place of the voice.
_ORDERS = np.arange(1, 41)
_RIPPLES = np.cos(np.pi * np.outer(_ORDERS, np.linspace(0, 1, MELS))) / _ORDERS[:, None] ** 0.45


def draw_colours(count: int, rng: np.random.Generator) -> Floats:
    """Curves (count, MELS) to add to log mel spectra, with a spread of 1 to 4 dB."""
    depths = rng.uniform(0.15, 0.6, (count, 1))
    return (depths * rng.standard_normal((count, len(_ORDERS))) @ _RIPPLES).astype(np.float32)
