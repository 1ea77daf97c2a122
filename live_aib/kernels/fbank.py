"""Log mel filter banks as Kaldi computes them, which published speaker-embedding models expect."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from live_aib.kernels.jit import Floats
from live_aib.kernels.spectra import RATE

BANKS = 80
_FRAME, _HOP, _FFT = 400, 160, 512
_WINDOW = np.hanning(_FRAME) ** 0.85  # Kaldi's "povey"


def _filters() -> Floats:
    mels = np.log1p(np.fft.rfftfreq(_FFT, 1 / RATE) / 700)
    edges, step = np.linspace(np.log1p(20 / 700), mels[-1], BANKS + 2, retstep=True)
    triangles: Floats = np.maximum(0, 1 - np.abs(mels[:, None] - edges[1:-1]) / step)
    return triangles


_FILTERS = _filters()


def fbank(signal: Floats) -> Floats:
    """(frames, BANKS) for each whole 25 ms of `signal` at 16 kHz, every 10 ms, without dither."""
    frames = sliding_window_view(signal, _FRAME)[::_HOP]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames = frames - 0.97 * np.concatenate([frames[:, :1], frames[:, :-1]], axis=1)
    power = np.abs(np.fft.rfft(frames * _WINDOW, _FFT)) ** 2
    banks: Floats = np.log(np.maximum(power @ _FILTERS, np.finfo(np.float32).eps)).astype(np.float32)
    return banks
