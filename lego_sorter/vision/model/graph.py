"""DINOv2's forward pass as an ONNX graph, with its matrices in 8 bits.

Its inputs are `patches` (n, rows × columns, 588) and `positions` (1 + rows × columns, 384), and its
output is a token for each patch.
"""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from lego_sorter.cell.geometry import Array

WIDTH, HEADS, BLOCKS = 384, 6, 12
EPSILON = 1e-6
RUNTIME_OPERATORS = "com.microsoft"


def serialised_graph(weights: dict[str, Array]) -> bytes:
    graph = _Graph(weights)
    projection = "embeddings.patch_embeddings.projection"
    matrix = weights[f"{projection}.weight"].reshape(WIDTH, -1).T
    tokens = graph.node("MatMul", "patches", matrix)
    tokens = graph.node("Add", tokens, weights[f"{projection}.bias"])
    # The class token is part of the first position.
    tokens = graph.node("Pad", tokens, np.array([0, 1, 0, 0, 0, 0]))
    tokens = graph.node("Add", tokens, "positions")
    for block in range(BLOCKS):
        tokens = graph.block(tokens, f"encoder.layer.{block}")
    return graph.model(graph.normalised(tokens, "layernorm")).SerializeToString()


class _Graph:
    def __init__(self, weights: dict[str, Array]) -> None:
        self._weights = weights
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        """Returns the name of its output."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"value_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def block(self, tokens: str, name: str) -> str:
        attended = self._attention(self.normalised(tokens, f"{name}.norm1"), f"{name}.attention")
        mixed = self._dense(attended, f"{name}.attention.output.dense", f"{name}.layer_scale1")
        tokens = self.node("Add", tokens, mixed)
        hidden = self._dense(self.normalised(tokens, f"{name}.norm2"), f"{name}.mlp.fc1")
        hidden = self.node("FastGelu", hidden, domain=RUNTIME_OPERATORS)
        return self.node(
            "Add", tokens, self._dense(hidden, f"{name}.mlp.fc2", f"{name}.layer_scale2")
        )

    def normalised(self, tokens: str, name: str) -> str:
        scale, bias = (self._weights[f"{name}.{part}"] for part in ("weight", "bias"))
        return self.node("LayerNormalization", tokens, scale, bias, epsilon=EPSILON)

    def model(self, output: str) -> Any:
        patches, positions, tokens = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * rank)
            for name, rank in (("patches", 3), ("positions", 2), (output, 3))
        )
        graph = helper.make_graph(
            self._nodes, "dinov2", [patches, positions], [tokens], self._constants
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME_OPERATORS, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=8)

    def _attention(self, tokens: str, name: str) -> str:
        parts = [
            self._dense(tokens, f"{name}.attention.{part}") for part in ("query", "key", "value")
        ]
        return self.node("MultiHeadAttention", *parts, num_heads=HEADS, domain=RUNTIME_OPERATORS)

    def _dense(self, tokens: str, name: str, layer_scale: str = "") -> str:
        gain = self._weights[f"{layer_scale}.lambda1"] if layer_scale else np.float32(1)
        matrix, bias = (
            self._weights[f"{name}.weight"].T * gain,
            self._weights[f"{name}.bias"] * gain,
        )
        # Seven bits, since a processor without VNNI sums pairs of products in sixteen.
        steps = np.abs(matrix).max(axis=0) / np.float32(63) + np.float32(1e-20)
        levels = np.rint(matrix / steps).astype(np.int8)
        return self.node(
            "DynamicQuantizeMatMul", tokens, levels, steps, "", bias, domain=RUNTIME_OPERATORS
        )

    def _constant(self, values: Array) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name
