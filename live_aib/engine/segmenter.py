"""Speech, overlap and up to three local speakers in a window of the beam, by pyannote's segmentation model."""

import functools
from pathlib import Path

import numpy as np

from live_aib.engine.front_end import TICK, TICK_RATE
from live_aib.engine.networks import hub_model, load_network
from live_aib.errors import LiveAibError
from live_aib.kernels.jit import Floats

REPOSITORY = "onnx-community/pyannote-segmentation-3.0"
MODEL_FILE = "model_quantized.onnx"
SHORT_WINDOW = 4 * TICK_RATE  # ticks; misses little in noise
LONG_WINDOW = 10 * TICK_RATE  # takes fewer distant sounds for speech, and links turns across longer pauses
SLOTS = 3
SPEECH, OVERLAP = SLOTS, SLOTS + 1  # the columns that follow the local speakers'

# The model's classes are the sets of local speakers.
_CLASSES = ((), (0,), (1,), (2,), (0, 1), (0, 2), (1, 2))
_COLUMNS = np.array(
    [[*(slot in who for slot in range(SLOTS)), len(who) > 0, len(who) > 1] for who in _CLASSES], np.float32
)
_FRAME_STEP, _FRAME_SPAN = 270, 991  # samples


class Segmenter:
    """The model, from `model_dir` or else from the hub."""

    def __init__(self, model_dir: str = "") -> None:
        self._network = load_network(_model_path(model_dir))

    def __call__(self, window: Floats) -> Floats:
        """Probabilities (ticks, SLOTS + 2) of each local speaker, of SPEECH and of OVERLAP, in whole ticks."""
        # The model normalises its input too, but with an epsilon that drowns a quiet recording.
        scaled = window / (np.abs(window).max() + 1e-20)
        return _mean_by_tick(len(window) // TICK) @ np.exp(self._network(scaled[None])) @ _COLUMNS


def find_speech(signal: Floats, model_dir: str = "") -> list[tuple[float, float]]:
    """Starts and ends, in seconds, of the speech in a whole `signal` at 16 kHz."""
    segmenter, hop, ticks = Segmenter(model_dir), SHORT_WINDOW // 2, len(signal) // TICK
    padded, votes = np.pad(signal, (hop * TICK, SHORT_WINDOW * TICK)), np.zeros(ticks + hop + SHORT_WINDOW)
    for first in range(0, ticks + hop, hop):
        votes[first : first + SHORT_WINDOW] += segmenter(padded[first * TICK :][: SHORT_WINDOW * TICK])[:, SPEECH]
    edges = np.flatnonzero(np.diff(votes[hop : hop + ticks] > 1, prepend=False, append=False)) / TICK_RATE
    return [(float(start), float(end)) for start, end in edges.reshape(-1, 2)]


@functools.cache
def _mean_by_tick(ticks: int) -> Floats:
    centres = np.arange(_FRAME_SPAN // 2, ticks * TICK - _FRAME_SPAN // 2, _FRAME_STEP)
    inside = np.arange(ticks)[:, None] == centres // TICK
    mean: Floats = (inside / inside.sum(axis=1, keepdims=True)).astype(np.float32)
    return mean


def _model_path(model_dir: str) -> Path:
    if not model_dir:
        return hub_model(REPOSITORY, f"onnx/{MODEL_FILE}", "go online once, or name its folder with --model-dir")
    # The folder may hold the bare file or be a copy of the repository, with either precision.
    folder = Path(model_dir).expanduser()
    for path in (place / name for name in (MODEL_FILE, "model.onnx") for place in (folder, folder / "onnx")):
        if path.is_file():
            return path
    raise LiveAibError(f"{folder} holds no {MODEL_FILE}; put it there from huggingface.co/{REPOSITORY}")
