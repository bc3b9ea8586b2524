"""From an ideal image to what a camera delivers: distortion, blur, noise and clipping."""

from functools import lru_cache

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.lens import Lens
from lego_sorter.sim.rendering.light import Lighting
from lego_sorter.sim.rendering.pinhole import Pinhole

WIDEST = 2.0  # the tangent of 63° off axis; a pinhole image of more would be huge, so it is black
NOISE_STARTS = 1_000_003  # a frame's noise starts at one of this many places in a longer run


def ideal_camera(lens: Lens, base_from_camera: Array) -> Pinhole:
    """A pinhole of the lens's focal length that sees all that the lens sees."""
    whole = Pinhole(lens.width, lens.height, lens.matrix, np.linalg.inv(base_from_camera))
    return whole.window(*_distortion(lens)[0]) if _distorts(lens) else whole


def develop(ideal: Array, lens: Lens, lighting: Lighting, rng: np.random.Generator) -> Array:
    """Distort, blur, add noise and clip to uint8.

    `ideal` is an image of `ideal_camera`, in float32 levels that may pass 255.
    """
    if _distorts(lens):
        ideal = cv2.remap(ideal, _distortion(lens)[1], None, cv2.INTER_LINEAR)
    reach = 2 * round(3 * lighting.blur) + 1
    levels = cv2.GaussianBlur(ideal, (reach, reach), lighting.blur)
    start = rng.integers(NOISE_STARTS)
    noise = _noise(levels.size)[start : start + levels.size].reshape(levels.shape)
    return cv2.addWeighted(levels, 1, noise, lighting.noise, 0, dtype=cv2.CV_8U)


def _distorts(lens: Lens) -> bool:
    return lens.model == "equidistant" or bool(np.any(lens.distortion))


@lru_cache(maxsize=2)
def _distortion(lens: Lens) -> tuple[tuple[int, int, int, int], Array]:
    """The window of undistorted pixels that the lens needs, and where in it each pixel looks."""
    rows, columns = np.indices((lens.height, lens.width))
    rays = lens.rays(np.column_stack([columns.ravel(), rows.ravel()]))[:, :2]
    seen = np.abs(rays).max(axis=1) <= WIDEST
    ideal = rays * lens.matrix.diagonal()[:2] + lens.matrix[:2, 2]
    first = np.floor(ideal[seen].min(axis=0)).astype(int) - 1
    size = np.ceil(ideal[seen].max(axis=0)).astype(int) + 2 - first
    sources = np.where(seen[:, None], ideal - first, -2).astype(np.float32)
    return (*first.tolist(), *size.tolist()), sources.reshape(lens.height, lens.width, 2)


@lru_cache(maxsize=2)
def _noise(count: int) -> Array:
    """Drawn once, since three million fresh numbers would take a third of a frame's time."""
    return np.random.default_rng(0).standard_normal(count + NOISE_STARTS, np.float32)
