"""What the pretrained universal background model (UBM) says about speech."""

import numpy as np

from live_aib.engine.networks import MODELS
from live_aib.kernels.features import CEPSTRA, mfcc
from live_aib.kernels.gmm import Gmm
from live_aib.kernels.jit import Floats

_RELEVANCE = 4.0  # frames that a component must own before its mean moves halfway
_PRIOR_FRAMES, _MEMORY_FRAMES = 1_000.0, 15_000.0  # of speech, behind the mean that stands for microphone and room


def adapted_means(ubm: Gmm, frames: Floats) -> Floats:
    """How far MAP adaptation to `frames` (frames, CEPSTRA) moves the means: the first-order statistics, flat."""
    posteriors = ubm.posteriors(frames)
    counts = posteriors.sum(axis=0)[:, None]
    shifts = (posteriors.T @ frames - counts * ubm.means) / (counts + _RELEVANCE)
    scaled: Floats = shifts * np.sqrt(ubm.weights[:, None] / ubm.variances)
    return scaled.ravel()


class Background:
    """The UBM, behind a causal normalisation of the cepstra."""

    def __init__(self) -> None:
        with np.load(MODELS / "ubm.npz") as stored:
            self.ubm = Gmm(stored["weights"], stored["means"], stored["variances"])
            self._projection, self._offset = stored["projection"].astype(np.float32), stored["offset"]
            self._mean = stored["centre"]
        self._frames = _PRIOR_FRAMES

    def cepstra(self, mel: Floats) -> Floats:
        """MFCCs (..., CEPSTRA) of `mel` (..., MELS), less the mean of the speech so far."""
        normalised: Floats = mfcc(mel) - self._mean
        return normalised

    def describe(self, cepstra: Floats) -> Floats:
        """A vector for the voice in a chunk's `cepstra`, which from now on count towards the mean."""
        frames = cepstra.reshape(-1, CEPSTRA)
        self._frames = min(self._frames + len(frames), _MEMORY_FRAMES)
        self._mean = self._mean + frames.sum(axis=0) / self._frames
        voice: Floats = adapted_means(self.ubm, frames) @ self._projection - self._offset
        return voice
