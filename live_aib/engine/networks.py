"""Finding and running ONNX models."""

import functools
import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from live_aib.errors import LiveAibError
from live_aib.kernels.jit import Floats

MODELS = Path(__file__).parents[1] / "models"


def open_session(model: bytes) -> Any:
    """onnxruntime's session for `model`, on one thread so that its results never vary."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read when onnxruntime is imported
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # it would remember a plan for every input length ever seen
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


class Network:
    """A model with one input and one output."""

    def __init__(self, path: Path) -> None:
        try:
            self._session = open_session(path.read_bytes())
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


def hub_model(repository: str, file: str | None, remedy: str) -> Path:
    """A model on the Hugging Face hub: `file`, or else the plainest .onnx. Once it is cached, no network is needed."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub

    def plainest(files: Iterable[str]) -> str | None:
        # Quantized and other variants add to the name.
        return min((name for name in sorted(files) if name.endswith(".onnx")), key=len, default=None)

    try:
        if not file:
            with suppress(OSError):
                folder = Path(hub.snapshot_download(repository, local_files_only=True))
                file = plainest(path.relative_to(folder).as_posix() for path in folder.rglob("*"))
        if not (file := file or plainest(hub.list_repo_files(repository))):
            raise LiveAibError(f"huggingface.co/{repository} holds no .onnx model; {remedy}")
        if isinstance(cached := hub.try_to_load_from_cache(repository, file), str):
            return Path(cached)
        logging.getLogger(__name__).info("Downloading %s from huggingface.co/%s, once", file, repository)
        return Path(hub.hf_hub_download(repository, file))
    except LiveAibError:
        raise
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        raise LiveAibError(f"cannot download {file or 'a model'} from huggingface.co/{repository}; {remedy}") from error
