"""Measurements that tell a faulty microphone from a sound one. None depends on gain, offset or geometry.

Every function takes `audio` of shape (channels, samples) at 16 kHz.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Audio = NDArray[np.float32]
Mask = NDArray[np.bool_]

FRAME = 800  # 50 ms: whole periods of 50 Hz and of 60 Hz hum
WINDOW = 4096  # samples that `compare` needs
_TAPER = np.hanning(WINDOW // 2 - 1).astype(np.float32)
_BINS = 100
_SAME = 0.998  # correlation of copies, which may differ by rounding or a codec
_MIX_GAP = 30  # how much better a mix is explained by the other channels than a microphone is


def loudness(audio: Audio) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each channel's power in the speech band, and how far that swings between frames, in dB."""
    frames = audio[:, : audio.shape[1] // FRAME * FRAME]
    band = np.diff((frames.reshape(-1, 4) @ np.ones(4, np.float32)).reshape(len(audio), -1, FRAME // 4))
    power = np.vecdot(band, band).astype(np.float64)
    mean = power.mean(axis=1)
    return mean, 10 * np.log10(power + 1e-4 * mean[:, None] + 1e-300).std(axis=1)


def clipped(audio: Audio) -> Mask:
    """Channels whose samples pile up near an extreme. Resamplers and codecs ripple flat tops, so near, and not at."""
    bottom = audio.min(axis=1, keepdims=True)
    span = audio.max(axis=1, keepdims=True) - bottom
    bins = ((audio - bottom) / (span + np.float32(1e-30)) * np.float32(_BINS - 0.01)).astype(np.uint8)
    below = np.array([np.bincount(row, minlength=_BINS) for row in bins]).cumsum(axis=1)
    below = np.column_stack([np.zeros(len(audio), int), below])
    below = np.stack([below, audio.shape[1] - below[:, ::-1]])  # counted inwards from either extreme
    found = np.zeros(len(audio), bool)
    for width, share in (1, 0.003), (4, 0.03), (12, 0.1):
        band = below[..., width:] - below[..., :-width]
        outer, near, far = (band[..., start : start + _BINS // 5] for start in (0, width, 2 * width))
        piled = (outer > share * audio.shape[1]) & (outer > 3.5 * np.maximum(near, far))  # a sine gives 2.4
        found |= piled.any(axis=(0, 2))
    for channel in found.nonzero()[0]:
        steps = np.abs(np.diff(audio[channel]))
        # A signal of a few bits piles up too.
        found[channel] = span[channel, 0] > _BINS / 2 * steps[steps > 0].min(initial=np.inf)
    return found


def copies_and_mixes(audio: Audio) -> tuple[Mask, Mask]:
    """Channels that repeat an earlier one, and channels that are a weighted sum of others. None may be constant."""
    treble = np.diff(audio)  # where neighbouring microphones differ most
    products = (treble @ treble.T).astype(np.float64)
    scale = np.sqrt(products.diagonal())
    correlation = products / scale / scale[:, None]
    copies = np.asarray(np.tril(np.abs(correlation) > _SAME, -1).any(axis=1))
    mixes = np.zeros(len(audio), bool)
    while len(rest := np.flatnonzero(~copies & ~mixes)) >= 3:
        powers, patterns = np.linalg.eigh(correlation[np.ix_(rest, rest)])
        powers = np.maximum(powers[: len(rest) // 3 + 1], 1e-6)
        gaps = np.flatnonzero((powers[1:] > _MIX_GAP * powers[:-1]) & (powers[:-1] < 1 - _SAME))
        if not len(gaps):
            break
        # Of the channels that cancel each other out, the sum weighs more than any of its parts.
        mixes[rest[np.square(patterns[:, : gaps[0] + 1]).sum(axis=1).argmax()]] = True
    return copies, mixes


class Likeness(NamedTuple):
    """The highest peak of each channel's GCC-PHAT with a reference channel."""

    height: NDArray[np.float32]  # 1 for the reference itself; about 0.1 by chance
    polarity: NDArray[np.float32]  # 1 or -1 where the peak's sign is beyond doubt, else 0
    delay: NDArray[np.float64]  # seconds after the reference


def compare(audio: Audio, reference: int) -> Likeness:
    """Unlike a plain correlation, this keeps its sign however far apart the microphones stand."""
    halved = audio[:, :WINDOW:2] + audio[:, 1:WINDOW:2]
    spectra = np.fft.rfft(np.diff(halved) * _TAPER, WINDOW // 2)
    spectra *= 1 / (np.abs(spectra) + np.float32(1e-30))
    correlation = np.fft.irfft(spectra * spectra[reference].conj())
    up, down = correlation.max(axis=1), -correlation.min(axis=1)
    height = np.maximum(up, down)
    clear = (height > 0.15) & (height > 1.6 * np.minimum(up, down))
    lag = (np.abs(correlation).argmax(axis=1) + WINDOW // 4) % (WINDOW // 2) - WINDOW // 4
    return Likeness(height, np.sign(up - down) * clear, lag / 8000)
