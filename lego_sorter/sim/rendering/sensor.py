"""From an ideal image to what a camera delivers: exposure, distortion, blur and noise."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from typing_extensions import Self

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.lens import Lens
from lego_sorter.sim.rendering.pinhole import Pinhole

WIDEST = 2.0  # the tangent of 63° off axis; a pinhole image of more would be huge, so it is black
NOISE_STARTS = 1_000_003  # a frame's noise starts at one of this many places in a longer run
MID_LEVEL = 118  # 18% grey in sRGB, which a light meter aims for
METERING_ERROR = (0.8, 1.35)
LEAST_GAIN, MOST_GAIN = (0.45, 0.6), (1.5, 2.5)  # on 8-bit levels: two to three stops each way
FIRST_TIME = 156  # a RealSense's manual exposure until it is given another
SENSITIVITY = (0.5, 4.0)  # times that, for which it is right in light of the usual strength
GAMMA = 2.2
LUMA = (0.299, 0.587, 0.114)
METERED_EVERY = 8  # pixels


@dataclass(frozen=True)
class AutoExposure:
    """A camera's light meter, which brings the whole frame's mean towards a level."""

    level: float
    least_gain: float
    most_gain: float

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        level = MID_LEVEL * rng.uniform(*METERING_ERROR)
        return cls(level, rng.uniform(*LEAST_GAIN), rng.uniform(*MOST_GAIN))

    def gain(self, levels: Array) -> float:
        """The factor that it puts on an RGB image."""
        mean = levels[::METERED_EVERY, ::METERED_EVERY].mean(axis=(0, 1)) @ LUMA
        return float(np.clip(self.level / max(mean, 1), self.least_gain, self.most_gain))


class ManualExposure:
    """A camera's exposure time, in a unit of the device's own, and whether it is in force."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.auto, self.time = True, FIRST_TIME
        self._unit_gain_at = FIRST_TIME * rng.uniform(*SENSITIVITY)

    @property
    def gain(self) -> float:
        return float((self.time / self._unit_gain_at) ** (1 / GAMMA))

    @contextmanager
    def taken_over(self) -> Iterator[int]:
        before = self.auto, self.time
        try:
            yield self.time
        finally:
            self.auto, self.time = before

    def turn_to(self, setting: int) -> None:
        self.auto, self.time = False, setting


def ideal_camera(lens: Lens, base_from_camera: Array) -> Pinhole:
    """A pinhole of the lens's focal length that sees all that the lens sees."""
    whole = Pinhole(lens.width, lens.height, lens.matrix, np.linalg.inv(base_from_camera))
    return whole.window(*_distortion(lens)[0]) if _distorts(lens) else whole


def distort(ideal: Array, lens: Lens, interpolation: int = cv2.INTER_LINEAR) -> Array:
    """An image of `ideal_camera` as the lens shows it; 0 where it shows nothing."""
    if not _distorts(lens):
        return ideal
    return cv2.remap(ideal, _distortion(lens)[1], None, interpolation)


def defocus(levels: Array, blur: float) -> Array:
    """Blur by a standard deviation in pixels."""
    reach = 2 * round(3 * blur) + 1
    return cv2.GaussianBlur(levels, (reach, reach), blur)


def read_out(levels: Array, gain: float, noise: float, rng: np.random.Generator) -> Array:
    """Scale float32 levels, add `noise` levels of noise, and clip to uint8."""
    start = rng.integers(NOISE_STARTS)
    unit_noise = _noise(levels.size)[start : start + levels.size].reshape(levels.shape)
    return cv2.addWeighted(levels, gain, unit_noise, noise, 0, dtype=cv2.CV_8U)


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
