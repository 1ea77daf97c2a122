"""A speaker-embedding model in ONNX, as WeSpeaker and 3D-Speaker publish them, as one more view of a chunk."""

import re
from pathlib import Path

import numpy as np

from live_aib.engine.networks import hub_model, load_network
from live_aib.errors import LiveAibError
from live_aib.kernels.fbank import BANKS, fbank
from live_aib.kernels.jit import Floats, Integers

_LEAST_FRAMES = 100  # these models are trained on seconds of speech, and some fail on less


class VoiceModel:
    """`source` is a file, a folder with one model, or a hub id: OWNER/NAME or OWNER/NAME/FILE.onnx."""

    def __init__(self, source: str) -> None:
        self._network = load_network(_find(source))
        shape = self._network.input.shape
        self._frames = shape[1] if len(shape) == 3 and isinstance(shape[1], int) else None
        try:
            vector = self._embed(np.random.default_rng(0).normal(size=(_LEAST_FRAMES, BANKS)))
        except Exception as error:  # onnxruntime's errors share no narrower base
            problem = f"{source} takes {shape}, not filter banks (batch, frames, {BANKS})"
            raise LiveAibError(f"{problem}; give --voice-model a WeSpeaker or 3D-Speaker model") from error
        if vector.ndim != 1 or not np.isfinite(vector).all():
            raise LiveAibError(f"{source} gives no embedding; give --voice-model a WeSpeaker or 3D-Speaker model")

    def __call__(self, beam: Floats, rows: Integers) -> Floats:
        """The embedding of these `rows` of the `beam` (ticks, TICK)."""
        speech = beam[rows].ravel()
        banks = fbank(speech * (2**14 / (np.abs(speech).max() + 1e-20)))
        return self._embed(banks - banks.mean(axis=0))

    def _embed(self, banks: Floats) -> Floats:
        return self._network(np.resize(banks, (self._frames or max(_LEAST_FRAMES, len(banks)), BANKS)))


def _find(source: str) -> Path:
    path = Path(source).expanduser()
    if path.is_file():
        return path
    if path.is_dir():
        models = sorted(path.rglob("*.onnx"))
        if len(models) != 1:
            raise LiveAibError(f"{path} holds {len(models)} .onnx files; give --voice-model the path of one")
        return models[0]
    # A mistyped path must not be sent to the hub.
    hub_id = re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*)(?<!\.onnx)(?:/(.+\.onnx))?", source)
    if not hub_id or Path(path.parts[0]).exists():
        raise LiveAibError(f"the voice model {source} does not exist; give an .onnx file or a hub id, OWNER/NAME")
    return hub_model(hub_id[1], hub_id[2], "go online once, or give --voice-model the path of its .onnx file")
