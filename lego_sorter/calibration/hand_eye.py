"""Hand-eye calibration: the camera's pose from views of a board, on a wrist or fixed."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array, apply, transform
from lego_sorter.cell.lens import Lens

MIN_VIEWS = 8
MAX_RESIDUAL = 0.0007  # metres at the board, RMS: picks need a millimetre
MAX_SCALE_ERROR = 0.1  # a printer's "fit to page" shrinks by up to 7%
MIN_TURN = np.radians(4)  # the views' spread about their second axis; about one, no fit is unique


@dataclass(frozen=True, eq=False)
class BoardView:
    """The board's corners in one image: points (n, 3) in metres on the board, and their pixels.

    The mount carries the camera and the holder carries the board. For a wrist camera they are the
    flange and the base; for a fixed one, the base and the flange.
    """

    mount_from_holder: Array
    points: Array
    pixels: Array


@dataclass(frozen=True, eq=False)
class Calibration:
    """The fitted poses of the camera and the board, and the reprojection error that is left."""

    mount_from_camera: Array
    holder_from_board: Array
    scale: float  # of the printed board
    residual: float  # metres at the board, RMS
    residual_pixels: float
    views: int


def calibrate(views: Sequence[BoardView], lens: Lens) -> Calibration:
    """Fit the camera's pose, the board's pose and the print's scale by reprojection error.

    Raises Fault if the views do not settle the pose well enough to pick by.
    """
    if len(views) < MIN_VIEWS:
        raise Fault(
            f"the board was found in {len(views)} views, and {MIN_VIEWS} are needed; check where "
            "it lies, the light, the focus, and the guess in camera.pose"
        )
    turns = Rotation.from_matrix([view.mount_from_holder[:3, :3] for view in views])
    spread = np.linalg.svd((turns * turns.mean().inv()).as_rotvec(), compute_uv=False)
    if spread[1] / np.sqrt(len(views)) < MIN_TURN:
        raise Fault("the views turn about one axis only; give the arm more room")
    camera, board = _closed_form(views, lens)

    def optical(values: Array) -> Array:
        """Every corner in the optical frame, given corrections to the two poses and the scale."""
        camera_from_mount = np.linalg.inv(camera @ _small_transform(values[:6]))
        holder_from_board = board @ _small_transform(values[6:12])
        scale = 1 + values[12]
        corners = []
        for view in views:
            camera_from_board = camera_from_mount @ view.mount_from_holder @ holder_from_board
            corners.append(apply(camera_from_board, view.points * scale))
        return np.vstack(corners)

    pixels = np.vstack([view.pixels for view in views])
    fit = least_squares(
        lambda values: (lens.project(optical(values)) - pixels).ravel(), np.zeros(13)
    )
    errors = np.linalg.norm(fit.fun.reshape(-1, 2), axis=1)
    metres = errors * optical(fit.x)[:, 2] / lens.matrix[0, 0]
    result = Calibration(
        camera @ _small_transform(fit.x[:6]),
        board @ _small_transform(fit.x[6:12]),
        1 + fit.x[12],
        float(np.sqrt(np.mean(metres**2))),
        float(np.sqrt(np.mean(errors**2))),
        len(views),
    )
    if not (result.residual <= MAX_RESIDUAL and abs(result.scale - 1) <= MAX_SCALE_ERROR):
        raise Fault(
            f"the fit is poor: a residual of {result.residual * 1000:.2f} mm (at most "
            f"{MAX_RESIDUAL * 1000} will do), with the board at {result.scale:.0%} of its size; "
            "check that it is flat and did not slip, the camera's own calibration, and arm.model"
        )
    return result


def _closed_form(views: Sequence[BoardView], lens: Lens) -> tuple[Array, Array]:
    """First estimates of `mount_from_camera` and `holder_from_board`, by Park's method."""
    seen = []
    for view in views:
        flat = np.ascontiguousarray(lens.rays(view.pixels)[:, :2])
        _, turn, shift = cv2.solvePnP(view.points, flat, np.eye(3), None)
        seen.append(transform(shift.ravel(), cv2.Rodrigues(turn)[0]))
    mounts = [np.linalg.inv(view.mount_from_holder) for view in views]
    turn, shift = cv2.calibrateHandEye(
        [pose[:3, :3] for pose in mounts],
        [pose[:3, 3] for pose in mounts],
        [pose[:3, :3] for pose in seen],
        [pose[:3, 3] for pose in seen],
        method=cv2.CALIB_HAND_EYE_PARK,
    )
    if not np.isfinite(turn).all() or np.linalg.det(turn) < 0:
        raise Fault("the fit is poor: the views contradict each other; did the board move?")
    camera = transform(shift.ravel(), turn)
    return camera, mounts[0] @ camera @ seen[0]


def _small_transform(values: Array) -> Array:
    """The transform of six values: a translation in metres, then a rotation vector."""
    return transform(values[:3], Rotation.from_rotvec(values[3:]).as_matrix())
