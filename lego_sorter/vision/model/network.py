"""Run the model: a picture in, a vector for each of its patches out."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision.model.weights import REVISION, ModelMissing, load_weights

Value = TypeVar("Value")
Result = TypeVar("Result")

PATCH = 14  # pixels
# Those of ImageNet.
MEAN, DEVIATION = 255 * np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
# Vectors compare only within one version. The last part counts changes to the crop or the pooling.
VERSION = f"dinov2-small@{REVISION[:8]}/1"
MOST_THREADS = 4


class Network:
    """Any thread may use it. Each call runs on one core."""

    def __init__(self) -> None:
        """Raises ModelMissing."""
        try:
            import onnxruntime

            from lego_sorter.vision.model.graph import serialised_graph

            weights = load_weights()
        except ImportError as error:
            remedy = "pip install onnx onnxruntime huggingface-hub safetensors"
            raise ModelMissing(f"and {error.name} is not installed", remedy) from None
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(serialised_graph(weights), options)
        self._first, grid = np.split(weights["embeddings.position_embeddings"][0], [1])
        self._first = self._first + weights["embeddings.cls_token"][0]
        self._grid = grid.reshape(*[round(len(grid) ** 0.5)] * 2, -1)
        self._positions = cache(self._positions_of)

    def tokens(self, image: Array) -> Array:
        """(rows, columns, 384), for an RGB image whose sides are multiples of PATCH."""
        rows, columns = len(image) // PATCH, image.shape[1] // PATCH
        levels = (image.astype(np.float32) - MEAN) / DEVIATION
        patches = levels.reshape(rows, PATCH, columns, PATCH, 3).transpose(0, 2, 4, 1, 3)
        inputs = {
            "patches": patches.reshape(1, rows * columns, -1),
            "positions": self._positions(rows, columns),
        }
        return self._session.run(None, inputs)[0][0, 1:].reshape(rows, columns, -1)

    def _positions_of(self, rows: int, columns: int) -> Array:
        layers = np.split(self._grid, self._grid.shape[2] // 4, axis=2)
        resized = [
            cv2.resize(each, (columns, rows), interpolation=cv2.INTER_CUBIC) for each in layers
        ]
        return np.vstack([self._first, np.dstack(resized).reshape(rows * columns, -1)])


@cache
def network() -> Network:
    """The process's one, loaded at the first call that succeeds. Raises ModelMissing."""
    return Network()


def on_all_cores(work: Callable[[Value], Result], values: Sequence[Value]) -> list[Result]:
    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), MOST_THREADS)) as pool:
        return list(pool.map(work, values))


def unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)
