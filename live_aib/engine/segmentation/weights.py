"""Takes pyannote's segmentation model apart, so that its layers can be run one by one."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from live_aib.engine.networks import hub_model
from live_aib.errors import LiveAibError

REPOSITORY = "onnx-community/pyannote-segmentation-3.0"
MODEL_FILE = "model_quantized.onnx"
LSTM_LAYERS, LSTM_WIDTH = 4, 128

Parts = dict[str, NDArray[Any]]

_QUANTIZED = {
    "sinc": "/sincnet/conv1d.0/Concat_2_output_0",
    "conv.1": "sincnet.conv1d.1.weight",
    "conv.2": "sincnet.conv1d.2.weight",
    "linear.0": "onnx::MatMul_915",
    "linear.1": "onnx::MatMul_916",
    "classifier": "onnx::MatMul_917",
}


def load_parts(model_dir: str) -> Parts:
    """The model in `model_dir`, or else the hub's. Its parts are cached, as importing onnx takes most of a second."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    path = _find(model_dir)
    model = path.read_bytes()
    cached = Path(HF_ASSETS_CACHE, "live-aib", f"{hashlib.sha256(model + Path(__file__).read_bytes()).hexdigest()}.npz")
    with suppress(Exception), np.load(cached) as stored:  # whatever is wrong with a cache, it is made again
        return dict(stored)
    try:
        parts = _take_apart(model)
    except Exception as error:  # protobuf's errors, or a part that is missing
        raise LiveAibError(f"{path} is not the {MODEL_FILE} of huggingface.co/{REPOSITORY}; fetch it again") from error
    with suppress(OSError):  # a read-only home only slows the start
        cached.parent.mkdir(parents=True, exist_ok=True)
        np.savez(draft := cached.with_stem(uuid4().hex), allow_pickle=False, **parts)
        draft.replace(cached)
    return parts


def _find(model_dir: str) -> Path:
    if not model_dir:
        return hub_model(REPOSITORY, f"onnx/{MODEL_FILE}", "go online once, or name its folder with --model-dir")
    folder = Path(model_dir).expanduser()
    for path in (folder / MODEL_FILE, folder / "onnx" / MODEL_FILE):  # the bare file, or a copy of the repository
        if path.is_file():
            return path
    raise LiveAibError(f"{folder} holds no {MODEL_FILE}; put it there from huggingface.co/{REPOSITORY}")


def _take_apart(serialised: bytes) -> Parts:
    """Weights as floats, and each direction of each LSTM layer as the bytes of a model that takes and gives state."""
    import onnx
    from onnx import helper, numpy_helper

    model = onnx.load_from_string(serialised)
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    parts = {name: array.copy() for name, array in stored.items() if name.endswith((".weight", ".bias"))}
    for part, name in _QUANTIZED.items():
        parts[part] = stored[f"{name}_scale"] * (stored[f"{name}_quantized"] - np.float32(stored[f"{name}_zero_point"]))
    layers = [node for node in model.graph.node if node.op_type == "DynamicQuantizeLSTM"]
    ends = ("x", "h", "c"), ("y", "last_h", "last_c")
    inputs, outputs = (
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in end] for end in ends
    )
    for index in range(LSTM_LAYERS):
        layer = layers[index]
        weights, scales = layer.input[1:4], layer.input[8:]
        names = ["x", *weights, "", "h", "c", "", *scales]  # no lengths and no peepholes
        node = helper.make_node(layer.op_type, names, ends[1], domain=layer.domain, hidden_size=LSTM_WIDTH)
        for row, direction in enumerate(("forward", "backward")):
            tensors = [numpy_helper.from_array(stored[name][row, None], name) for name in (*weights, *scales)]
            graph = helper.make_graph([node], direction, inputs, outputs, tensors)
            half = helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
            parts[f"{direction}.{index}"] = np.frombuffer(half.SerializeToString(), np.uint8)
    return parts
