"""Running the network in ONNX Runtime, from a graph that is built once and kept on disk."""

import importlib.util
import os
import threading
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from typing import Any

import numpy as np

from texseg.arrays import Array
from texseg.base.errors import TexsegError
from texseg.features.network.caches import Recent, kept
from texseg.features.network.views import PATCH
from texseg.features.network.weights import file_of, is_hash

_LIBRARIES = ("huggingface_hub", "onnx", "onnxruntime", "platformdirs", "safetensors")
_GPU_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")
_CPU_PROVIDER = "CPUExecutionProvider"
_IMAGENET_MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_SPREAD = 255 * np.array([0.229, 0.224, 0.225], np.float32)
_CUBIC_SLOPE = -0.75  # that of PyTorch's bicubic interpolation, with which the network was trained

_networks: Recent["Network"] = Recent(2)


class Network:
    """The network whose weights have this hash. If it is ``quantised``, a CPU multiplies in 8 bits."""

    def __init__(self, weights: str, quantised: bool) -> None:
        if not is_hash(weights):
            raise TexsegError(f"{weights!r} is not the hash of a network's weights")
        self._weights = weights
        self.name = weights.removeprefix("sha256:")  # for its files in the cache
        self._runtime = _onnx_runtime()
        gpu = self._gpu_session()
        self._session = gpu or self._opened([_CPU_PROVIDER], quantised)
        # DirectML allows one run at a time, and any GPU is kept busy by one.
        self._turn: AbstractContextManager[Any] = threading.Lock() if gpu else nullcontext()
        self._table_side = self._session.get_inputs()[1].shape[1]
        self.width: int = self._session.get_outputs()[0].shape[2]
        self.provider: str = self._session.get_providers()[0]

    def __call__(self, picture: Array) -> Array:
        """The ``(rows, columns, width)`` vectors of the patches of a uint8 RGB picture."""
        rows, columns = (length // PATCH for length in picture.shape[:2])
        patches = picture.reshape(rows, PATCH, columns, PATCH, 3).transpose(0, 2, 4, 1, 3)
        patches = patches.astype(np.float32, order="C")
        patches -= _IMAGENET_MEAN[:, None, None]
        patches /= _IMAGENET_SPREAD[:, None, None]
        inputs = {
            "patches": patches.reshape(1, rows * columns, -1),
            "rows": _cubic_resizing(self._table_side, rows),
            "columns": _cubic_resizing(self._table_side, columns),
        }
        with self._turn:
            (tokens,) = self._session.run(None, inputs)
        return tokens[0, 1:].reshape(rows, columns, -1)

    def _gpu_session(self) -> Any:
        offered = [name for name in _GPU_PROVIDERS if name in self._runtime.get_available_providers()]
        if not offered:
            return None
        # A build for GPUs offers them even where there is none, and then falls back to the CPU.
        session = self._opened([*offered, _CPU_PROVIDER], quantised=False)
        return session if session.get_providers()[0] in offered else None

    def _opened(self, providers: list[str], quantised: bool) -> Any:
        def build() -> bytes:
            from texseg.features.network.graph import build_graph

            return build_graph(file_of(self._weights), quantised)

        options = self._runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # our workers take a view each
        options.enable_mem_pattern = False  # it would keep a plan for each shape of view
        options.log_severity_level = 3  # errors only
        graph = kept(f"{self.name}-{'int8' if quantised else 'float32'}.graph", build)
        return self._runtime.InferenceSession(graph, options, providers=providers)


def network_of(weights: str, quantised: bool) -> Network:
    """The one that all of this process's threads share."""
    return _networks.get((weights, quantised), lambda: Network(weights, quantised))


def _onnx_runtime() -> Any:
    if not all(map(importlib.util.find_spec, _LIBRARIES)):
        raise TexsegError(
            "deep features need the extra texseg[deep]: pip install '.[deep]' in texseg's folder"
        )
    # Its official builds report their use to Microsoft, unless this is set before they are loaded.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


@lru_cache(maxsize=64)
def _cubic_resizing(old: int, new: int) -> Array:
    """The ``(new, old)`` matrix of Keys's cubic interpolation, with the ends repeated."""
    centres = (np.arange(new)[:, None] + 0.5) * old / new - 0.5
    taps = np.floor(centres).astype(int) + np.arange(-1, 3)
    x, a = np.abs(taps - centres), _CUBIC_SLOPE
    weights = np.where(x <= 1, ((a + 2) * x - (a + 3)) * x * x + 1, a * (((x - 5) * x + 8) * x - 4))
    matrix = np.zeros((new, old), np.float32)
    np.add.at(matrix, (np.arange(new)[:, None], taps.clip(0, old - 1)), weights)
    return matrix
