"""A calibrated camera's optics. The optical frame is x right, y down, z forward."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array, apply

DISTORTION_MODELS = ("plumb_bob", "rational_polynomial", "equidistant")
# OpenCV's default of five iterations leaves pixels of error in a wide lens's corners.
_CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-9)
_undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)  # one function in OpenCV 5


@dataclass(frozen=True, eq=False)
class Lens:
    """Intrinsics and distortion, as in sensor_msgs/CameraInfo. Pixel centres are whole numbers."""

    width: int
    height: int
    matrix: Array
    distortion: Array = field(default_factory=lambda: np.zeros(5))
    model: str = "plumb_bob"

    def __post_init__(self) -> None:
        if not (self.matrix[0, 0] > 0 and self.matrix[1, 1] > 0):
            raise Fault("the camera is not calibrated (its K is zero); run camera_calibration")
        if self.model not in DISTORTION_MODELS:
            choices = ", ".join(DISTORTION_MODELS)
            raise Fault(f"the camera's distortion model '{self.model}' is not one of {choices}")

    def cropped(
        self, offset: tuple[int, int], size: tuple[int, int], binning: tuple[int, int]
    ) -> "Lens":
        """For a region of the sensor, of which each `binning` pixels across and down make one."""
        scale = 1 / np.array(binning)
        shift = (0.5 - np.array(offset)) * scale - 0.5
        matrix = np.array([[scale[0], 0, shift[0]], [0, scale[1], shift[1]], [0, 0, 1]])
        width, height = size[0] // binning[0], size[1] // binning[1]
        return replace(self, width=width, height=height, matrix=matrix @ self.matrix)

    def apart_from(self, other: "Lens") -> float:
        """The most pixels by which the two place a point of the image's middle part differently."""
        shares = np.mgrid[0.1:0.9:5j, 0.1:0.9:5j].reshape(2, -1).T
        pixels = shares * (self.width, self.height)
        return float(np.linalg.norm(other.project(self.rays(pixels)) - pixels, axis=1).max())

    @property
    def pinhole(self) -> "Lens":
        return Lens(self.width, self.height, self.matrix)

    def project(self, points: Array) -> Array:
        """The pixels (n, 2) of points (n, 3) in the optical frame."""
        project = cv2.fisheye.projectPoints if self.model == "equidistant" else cv2.projectPoints
        points = np.asarray(points, float).reshape(-1, 1, 3)
        pixels = project(points, np.zeros(3), np.zeros(3), self.matrix, self.distortion)[0]
        return pixels.reshape(-1, 2)

    def rays(self, pixels: Array) -> Array:
        """The directions (n, 3), with z = 1, in which pixels (n, 2) look."""
        pixels = np.asarray(pixels, float).reshape(-1, 1, 2)
        if self.model == "equidistant":
            flat = cv2.fisheye.undistortPoints(pixels, self.matrix, self.distortion)
        else:
            flat = _undistort(
                pixels, self.matrix, self.distortion, R=None, P=None, criteria=_CONVERGED
            )
        return np.column_stack([flat.reshape(-1, 2), np.ones(len(flat))])


@dataclass(frozen=True, eq=False)
class Frame:
    """An image, with the camera's intrinsics and its pose at the exposure."""

    image: Array  # height × width × 3, RGB, uint8
    lens: Lens
    base_from_camera: Array
    depth: Array | None = None  # height × width, float32: metres along z; NaN where it has none

    def pixels_of(self, points: Array) -> tuple[Array, Array]:
        """The pixels of points (n, 3) in the base frame, and which of them the image shows."""
        optical = apply(np.linalg.inv(self.base_from_camera), points)
        pixels = self.lens.project(optical)
        inside = ((pixels >= 0) & (pixels < (self.lens.width, self.lens.height))).all(axis=1)
        # Far outside its field, a distortion model folds points back into the image.
        with np.errstate(all="ignore"):
            ray_error = np.abs(self.lens.rays(pixels) - optical / optical[:, 2:]).max(axis=1)
        return pixels, inside & (ray_error < 0.01) & (optical[:, 2] > 0)
