"""The short-time Fourier transform that every feature starts from, and its inverse."""

import numpy as np
import scipy.fft

from live_aib.kernels.jit import Complexes, Floats, jit

RATE = 16_000
HOP = 320  # 20 ms
WINDOW = 2 * HOP
BINS = WINDOW // 2 + 1
FRAME_RATE = RATE // HOP
FREQUENCIES = np.fft.rfftfreq(WINDOW, 1 / RATE)

# Periodic Hann windows at half overlap add up to one, so synthesis needs no window of its own.
_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)


def stft(samples: Floats) -> Complexes:
    """Spectra (frames, channels, BINS) of `samples` (samples, channels); frame `i` starts at sample `i * HOP`.

    A stream is transformed piece by piece by putting the previous piece's last HOP samples in front.
    """
    spectra: Complexes = scipy.fft.rfft(_windowed(np.ascontiguousarray(samples, np.float32), _HANN))
    return spectra


def overlap_add(spectra: Complexes, tail: Floats) -> tuple[Floats, Floats]:
    """The signal (frames * HOP,) under `spectra` (frames, BINS), and the `tail` (HOP,) for the next piece."""
    halves = scipy.fft.irfft(spectra, WINDOW).reshape(-1, 2, HOP)
    tails = np.concatenate([tail[None], halves[:, 1]])
    return (halves[:, 0] + tails[:-1]).ravel(), tails[-1]


@jit
def _windowed(samples: Floats, window: Floats) -> Floats:
    frames = np.empty((max(0, len(samples) // HOP - 1), samples.shape[1], WINDOW), np.float32)
    for frame in range(len(frames)):
        for channel in range(samples.shape[1]):
            for index in range(WINDOW):
                frames[frame, channel, index] = samples[frame * HOP + index, channel] * window[index]
    return frames
