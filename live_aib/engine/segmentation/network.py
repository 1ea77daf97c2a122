"""pyannote's segmentation model, layer by layer, so that overlapping windows need not repeat each other's work.

The filter bank hears each sample once. A `Window` can grow: its normalisation and its forward LSTMs go on from where
they were, and only its newest frames are heard again, backwards too.
"""

import functools
from typing import Any

import numpy as np

from live_aib.engine.networks import open_session
from live_aib.engine.segmentation.weights import LSTM_LAYERS, LSTM_WIDTH, load_parts
from live_aib.kernels.gmm import softmax
from live_aib.kernels.jit import Floats, jit

STEP, STEP_SPAN = 30, 271  # samples between the filter bank's rows, and under one
FRAME_STEPS, FRAME_SPAN = 9, 25  # rows between the network's frames, and under one
CLASSES = ((), (0,), (1,), (2,), (0, 1), (0, 2), (1, 2))  # the sets of local speakers

_POOL, _REACH = 3, 125  # values that each layer pools; samples on either side of a filter's middle
_BATCH = 96  # rows; they fit the processor's cache
_EPSILON, _LEAK = 1e-5, 0.01
_NO_STATE = (np.zeros((1, 1, LSTM_WIDTH), np.float32),) * 2

_State = tuple[Floats, ...]


class Layers:
    """The weights, laid out for rows of time."""

    def __init__(self, model_dir: str) -> None:
        parts = load_parts(model_dir)
        sinc = parts["sinc"][:, 0].T
        self._filters = np.array(np.split(sinc[_REACH:], 2, axis=1))  # half are even and half odd about their middle
        self._filters[:, 0] /= 2
        self.gain = parts["sincnet.wav_norm1d.weight"][0]
        self.offsets = parts["sincnet.wav_norm1d.bias"] * sinc.sum(axis=0)
        self.norms = [(parts[f"sincnet.norm1d.{i}.weight"], parts[f"sincnet.norm1d.{i}.bias"]) for i in range(3)]
        self.kernels = [np.ascontiguousarray(parts[f"conv.{i}"].T) for i in (1, 2)]  # norms cancel their biases
        self.lstms = [
            [open_session(parts[f"{direction}.{i}"].tobytes()) for direction in ("forward", "backward")]
            for i in range(LSTM_LAYERS)
        ]
        self.dense = [(parts[name], parts[f"{name}.bias"]) for name in ("linear.0", "linear.1", "classifier")]

    def filter_bank(self, signal: Floats) -> Floats:
        """A row for each STEP of `signal`, which has no mean: every filter's highest and lowest value, and the power.

        The model's offset depends on a window's loudness. With both extremes it can be added after pooling.
        """
        count, rows = (len(signal) - STEP_SPAN) // STEP + 1, []
        for first in range(0, count, _BATCH):
            batch = np.ascontiguousarray(signal[first * STEP :][: _BATCH * STEP + STEP_SPAN], np.float32)
            rows.append(_extremes(_folded(batch, _POOL * min(_BATCH, count - first)) @ self._filters, batch))
        return np.concatenate(rows)


load_layers = functools.cache(Layers)


class Window:
    """Heard in one go, it gives what the model gives."""

    def __init__(self, layers: Layers) -> None:
        self._layers = layers
        self._power = np.zeros((3, 1))  # of the settled rows: their count, sum and sum of squares
        self._moments = [np.zeros((3, len(weights))) for weights, _ in layers.norms]
        self._states: list[_State] = [_NO_STATE] * LSTM_LAYERS

    def hear(self, rows: Floats, settled: int) -> Floats:
        """Probabilities (frames, CLASSES) for the filter bank's `rows`.

        The next call goes on after the first `settled` of these frames.
        """
        x = self._recur(self._convolve(rows, settled), settled)
        for weights, biases in self._layers.dense[:-1]:
            _activate(x := x @ weights, np.zeros_like(biases), np.ones_like(biases), biases)
        weights, biases = self._layers.dense[-1]
        return softmax(x @ weights + biases)

    def _convolve(self, rows: Floats, settled: int) -> Floats:
        """SincNet's three layers, each normalised over the whole window so far."""
        layers, settled_rows = self._layers, settled * FRAME_STEPS
        power, _ = _mean_and_variance(rows[:, -1:].copy(), self._power, settled_rows)
        loudness = np.sqrt(power[0]) / layers.gain + 1e-20
        x = _rectified(rows, np.float32(1 / loudness), layers.offsets)
        # The loudness changes as a window grows, so between calls the first layer's sums are in the signal's units.
        units = np.array([[1], [loudness], [loudness**2]])
        self._moments[0] /= units
        for index, (weights, biases) in enumerate(layers.norms):
            if index:
                x, settled_rows = _convolved(x, layers.kernels[index - 1]), settled_rows // _POOL
            mean, variance = _mean_and_variance(x, self._moments[index], settled_rows)
            _activate(x, mean.astype(np.float32), (weights / np.sqrt(variance + _EPSILON)).astype(np.float32), biases)
        self._moments[0] *= units
        return x

    def _recur(self, x: Floats, settled: int) -> Floats:
        """The bidirectional LSTMs. Each forward one pauses after the settled frames, to leave its state."""
        for index, (forward, backward) in enumerate(self._layers.lstms):
            early, self._states[index] = _run(forward, x[:settled], self._states[index])
            late, _ = _run(forward, x[settled:], self._states[index])
            x = np.hstack([np.vstack([early, late]), _run(backward, x[::-1], _NO_STATE)[0][::-1]])
        return x


def _run(lstm: Any, x: Floats, state: _State) -> tuple[Floats, _State]:
    if not len(x):
        return np.zeros((0, LSTM_WIDTH), np.float32), state
    y, *after = lstm.run(None, {"x": np.ascontiguousarray(x[:, None]), "h": state[0], "c": state[1]})
    return y[:, 0, 0], tuple(after)


def _convolved(x: Floats, kernel: Floats) -> Floats:
    """`x` (rows, channels) through `kernel` (taps, channels, outputs), and pooled."""
    count = len(x) - len(kernel) + 1
    y = x[:count] @ kernel[0]
    for tap in range(1, len(kernel)):
        y += x[tap : tap + count] @ kernel[tap]
    pooled: Floats = np.maximum(np.maximum(y[::_POOL], y[1::_POOL]), y[2::_POOL])
    return pooled


@jit
def _folded(signal: Floats, count: int) -> Floats:
    """Around each of `count` centres, the sums and the differences (2, count, _REACH + 1) of mirrored samples."""
    folded, mirrored = np.empty((2, count, _REACH + 1), np.float32), signal[::-1].copy()
    for index in range(count):
        centre = _REACH + index * (STEP // _POOL)
        after, before = signal[centre:], mirrored[len(signal) - 1 - centre :]
        sums, differences = folded[0, index], folded[1, index]
        for lag in range(_REACH + 1):
            sums[lag], differences[lag] = after[lag] + before[lag], after[lag] - before[lag]
    return folded


@jit
def _extremes(filtered: Floats, signal: Floats) -> Floats:
    half = filtered.shape[2]
    rows = np.empty((filtered.shape[1] // _POOL, 4 * half + 1), np.float32)
    for row in range(len(rows)):
        for kind in range(2):
            pool, high, low = filtered[kind, _POOL * row :], rows[row, kind * half :], rows[row, (2 + kind) * half :]
            for band in range(half):
                high[band] = max(pool[0, band], pool[1, band], pool[2, band])
                low[band] = min(pool[0, band], pool[1, band], pool[2, band])
        power = np.float32(0)
        for sample in signal[row * STEP + (STEP_SPAN - STEP) // 2 :][:STEP]:
            power += sample * sample
        rows[row, -1] = power / STEP
    return rows


@jit
def _rectified(rows: Floats, scale: np.float32, offsets: Floats) -> Floats:
    x = np.empty((len(rows), len(offsets)), np.float32)
    for row in range(len(rows)):
        high, low = rows[row], rows[row, len(offsets) :]
        for band in range(len(offsets)):
            x[row, band] = max(high[band] * scale + offsets[band], -low[band] * scale - offsets[band])
    return x


@jit
def _mean_and_variance(x: Floats, moments: Floats, settled: int) -> tuple[Floats, Floats]:
    """Of each column, over `x` and the earlier rows behind `moments`, to which the `settled` rows are added."""
    count, sums, squares = moments[0].copy(), moments[1].copy(), moments[2].copy()
    for row in range(len(x)):
        for column in range(x.shape[1]):
            value = np.float64(x[row, column])
            sums[column] += value
            squares[column] += value * value
        if row + 1 == settled:
            moments[0], moments[1], moments[2] = count + settled, sums, squares
    mean = sums / (count + len(x))
    return mean, np.maximum(squares / (count + len(x)) - mean * mean, 0)


@jit
def _activate(x: Floats, means: Floats, scales: Floats, biases: Floats) -> None:
    for row in range(len(x)):
        for column in range(x.shape[1]):
            value = (x[row, column] - means[column]) * scales[column] + biases[column]
            x[row, column] = max(value, np.float32(_LEAK) * value)
