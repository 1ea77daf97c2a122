"""Finding and running ONNX models."""

import functools
import os
from pathlib import Path

import numpy as np

from live_aib.errors import LiveAibError
from live_aib.kernels.jit import Floats

MODELS = Path(__file__).parents[1] / "models"


class Network:
    """A model with one input and one output, run on one thread so that its results never vary."""

    def __init__(self, path: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read when onnxruntime is imported
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # it would remember a plan for every input length ever seen
        try:
            self._session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise LiveAibError(f"{path} cannot be loaded as an ONNX model ({error}); fetch it again") from error
        self.input = self._session.get_inputs()[0]

    def __call__(self, features: Floats) -> Floats:
        """The output for one example; the batch axis is added and removed here."""
        output: Floats = self._session.run(None, {self.input.name: np.asarray(features[None], np.float32)})[0][0]
        return output


@functools.cache
def load_network(path: Path) -> Network:
    """The model at `path`, loaded once in a process."""
    return Network(path)


def from_hub(repository: str, file: str, remedy: str) -> Path:
    """A file of the Hugging Face hub. Once it is cached, the network is not touched."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub

    try:
        cached = huggingface_hub.try_to_load_from_cache(repository, file)
        return Path(cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(repository, file))
    except (OSError, ValueError) as error:
        raise LiveAibError(f"cannot download {file} from huggingface.co/{repository}; {remedy}") from error
