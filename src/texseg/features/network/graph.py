"""DINOv2 as an ONNX graph, built from the tensors of a Hugging Face ``Dinov2Model``.

The network is that of Oquab et al., "DINOv2: Learning Robust Visual Features without Supervision" (2023).
"""

import math
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from texseg.arrays import Array
from texseg.base.errors import TexsegError, reading
from texseg.base.threads import checkpoint

_HEAD_WIDTH = 64  # in every size of DINOv2
_EPSILON = 1e-6
_LARGEST_WEIGHT = 63  # a processor without VNNI overflows on sums of full 8-bit products
_FUSED = "com.microsoft"  # the domain of ONNX Runtime's own operators


def build_graph(file: Path, quantised: bool) -> bytes:
    """A serialised graph that gives the tokens ``(1, 1 + patches, width)``, with the class token first.

    Its inputs are ``patches``, of shape ``(1, patches, 3 * 14 * 14)``, and the matrices ``rows`` and
    ``columns`` that resize the table of position embeddings. A ``quantised`` graph multiplies in 8 bits.
    """
    with reading(file), safe_open(file, "numpy") as tensors:
        names = set(tensors.keys())
        plain = {"embeddings.cls_token", "encoder.layer.0.mlp.fc1.weight"} <= names
        if not plain or "embeddings.register_tokens" in names:
            raise TexsegError("these are not the weights of DINOv2 small, base or large, without registers")
        depth = sum(name.endswith("norm1.weight") for name in names)
        return _Builder(tensors, quantised).network(depth)


class _Builder:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self, tensors: Any, quantised: bool) -> None:
        self._tensors, self._quantised = tensors, quantised
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._positions = self._tensor("embeddings.position_embeddings")[0]
        self._width = self._positions.shape[1]
        self._side = math.isqrt(len(self._positions) - 1)

    def network(self, n_layers: int) -> bytes:
        tokens = self._embedded()
        for layer in range(n_layers):
            checkpoint()
            tokens = self._node("Add", tokens, self._attention(tokens, f"encoder.layer.{layer}"))
            tokens = self._node("Add", tokens, self._perceptron(tokens, f"encoder.layer.{layer}"))
        tokens = self._node("LayerNormalization", tokens, *self._affine("layernorm"), epsilon=_EPSILON)

        def port(name: str, *shape: int | str) -> Any:
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

        inputs = [
            port("patches", 1, "n_patches", "patch_values"),
            port("rows", "n_rows", self._side),
            port("columns", "n_columns", self._side),
        ]
        outputs = [port(tokens, 1, "n_tokens", self._width)]
        graph = helper.make_graph(self._nodes, "dinov2", inputs, outputs, self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()

    def _embedded(self) -> str:
        weight, bias = self._affine("embeddings.patch_embeddings.projection")
        # This stays in floating point, as faint texture would not survive 8 bits beside strong contrast.
        patches = self._float_linear("patches", weight.reshape(self._width, -1), bias)
        table = self._node("MatMul", "rows", self._positions[1:].reshape(self._side, -1))
        table = self._node("Reshape", table, np.array([-1, self._side, self._width], np.int64))
        table = self._node("MatMul", "columns", table)
        table = self._node("Reshape", table, np.array([1, -1, self._width], np.int64))
        class_token = self._tensor("embeddings.cls_token") + self._positions[0]
        return self._node("Concat", class_token, self._node("Add", patches, table), axis=1)

    def _attention(self, tokens: str, layer: str) -> str:
        parts = [self._affine(f"{layer}.attention.attention.{part}") for part in ("query", "key", "value")]
        weight, bias = map(np.concatenate, zip(*parts, strict=True))
        together = self._normalised_linear(tokens, f"{layer}.norm1", weight, bias)
        apart = [f"{together}_{part}" for part in ("query", "key", "value")]
        self._nodes.append(helper.make_node("Split", [together], apart, axis=2))
        mixed = self._node("MultiHeadAttention", *apart, num_heads=self._width // _HEAD_WIDTH, domain=_FUSED)
        return self._scaled_linear(mixed, f"{layer}.attention.output.dense", f"{layer}.layer_scale1")

    def _perceptron(self, tokens: str, layer: str) -> str:
        hidden = self._normalised_linear(tokens, f"{layer}.norm2", *self._affine(f"{layer}.mlp.fc1"))
        hidden = self._node("Gelu", hidden, domain=_FUSED)
        return self._scaled_linear(hidden, f"{layer}.mlp.fc2", f"{layer}.layer_scale2")

    def _normalised_linear(self, tokens: str, norm: str, weight: Array, bias: Array) -> str:
        """The norm's gains move into the weights, which leaves values of a more even size to quantise."""
        gain, shift = self._affine(norm)
        standard = self._node("LayerNormalization", tokens, np.ones_like(gain), epsilon=_EPSILON)
        return self._linear(standard, weight * gain, bias + weight @ shift)

    def _scaled_linear(self, values: str, name: str, layer_scale: str) -> str:
        (weight, bias), gain = self._affine(name), self._tensor(f"{layer_scale}.lambda1")
        return self._linear(values, weight * gain[:, None], bias * gain)

    def _linear(self, values: str, weight: Array, bias: Array) -> str:
        if not self._quantised:
            return self._float_linear(values, weight, bias)
        steps = np.maximum(np.abs(weight).max(axis=1) / _LARGEST_WEIGHT, np.finfo(np.float32).tiny)
        levels, no_zero_point = np.rint(weight.T / steps).astype(np.int8), ""
        return self._node("DynamicQuantizeMatMul", values, levels, steps, no_zero_point, bias, domain=_FUSED)

    def _float_linear(self, values: str, weight: Array, bias: Array) -> str:
        return self._node("Add", self._node("MatMul", values, weight.T), bias)

    def _affine(self, name: str) -> tuple[Array, Array]:
        return self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")

    def _tensor(self, name: str) -> Array:
        return self._tensors.get_tensor(name).astype(np.float32)

    def _node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, array: Array) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name
