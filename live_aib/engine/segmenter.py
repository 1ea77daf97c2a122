"""Speech, overlap and up to three local speakers in a window of the beam, by pyannote's segmentation model."""

from pathlib import Path

import numpy as np

from live_aib.engine.front_end import TICK, TICK_RATE
from live_aib.engine.networks import from_hub, load_network
from live_aib.errors import LiveAibError
from live_aib.kernels.jit import Floats

REPOSITORY = "onnx-community/pyannote-segmentation-3.0"
MODEL_FILE = "model_quantized.onnx"
WINDOW_TICKS = 5 * TICK_RATE
SLOTS = 3
SPEECH, OVERLAP = SLOTS, SLOTS + 1  # the columns that follow the local speakers'

# The model's classes are the sets of local speakers.
_CLASSES = ((), (0,), (1,), (2,), (0, 1), (0, 2), (1, 2))
_COLUMNS = np.array(
    [[*(slot in who for slot in range(SLOTS)), len(who) > 0, len(who) > 1] for who in _CLASSES], np.float32
)
_FRAME_STEP, _FRAME_SPAN = 270, 991  # samples
_FRAME_TICKS = np.arange(_FRAME_SPAN // 2, WINDOW_TICKS * TICK - _FRAME_SPAN // 2, _FRAME_STEP) // TICK
_IN_TICK = np.arange(WINDOW_TICKS)[:, None] == _FRAME_TICKS
_MEAN_BY_TICK = (_IN_TICK / _IN_TICK.sum(axis=1, keepdims=True)).astype(np.float32)


class Segmenter:
    """The model, from `model_dir` or else from the hub."""

    def __init__(self, model_dir: str = "") -> None:
        self._network = load_network(_model_path(model_dir))

    def __call__(self, window: Floats) -> Floats:
        """Probabilities (WINDOW_TICKS, SLOTS + 2) of each local speaker, of SPEECH and of OVERLAP."""
        # The model normalises its input too, but with an epsilon that drowns a quiet recording.
        scaled = window / (np.abs(window).max() + 1e-20)
        return _MEAN_BY_TICK @ np.exp(self._network(scaled[None])) @ _COLUMNS


def find_speech(signal: Floats, model_dir: str = "") -> list[tuple[float, float]]:
    """Starts and ends, in seconds, of the speech in a whole `signal` at 16 kHz."""
    segmenter, hop, ticks = Segmenter(model_dir), WINDOW_TICKS // 2, len(signal) // TICK
    padded, votes = np.pad(signal, (hop * TICK, WINDOW_TICKS * TICK)), np.zeros(ticks + hop + WINDOW_TICKS)
    for first in range(0, ticks + hop, hop):
        votes[first : first + WINDOW_TICKS] += segmenter(padded[first * TICK :][: WINDOW_TICKS * TICK])[:, SPEECH]
    edges = np.flatnonzero(np.diff(votes[hop : hop + ticks] > 1, prepend=False, append=False)) / TICK_RATE
    return [(float(start), float(end)) for start, end in edges.reshape(-1, 2)]


def _model_path(model_dir: str) -> Path:
    if not model_dir:
        return from_hub(REPOSITORY, f"onnx/{MODEL_FILE}", "go online once, or name its folder with --model-dir")
    # The folder may hold the bare file or be a copy of the repository, with either precision.
    folder = Path(model_dir).expanduser()
    for path in (place / name for name in (MODEL_FILE, "model.onnx") for place in (folder, folder / "onnx")):
        if path.is_file():
            return path
    raise LiveAibError(f"{folder} holds no {MODEL_FILE}; put it there from huggingface.co/{REPOSITORY}")
