"""The cell as it really stands: its file's figures, each off by an error drawn from the seed."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, Box, Pose, transform

ERROR_STREAM = 11  # keeps these draws apart from the layout's, the light's and the camera's


@dataclass(frozen=True)
class ErrorRange:
    """Half the width of each even distribution, along or about each axis."""

    height: float  # metres: the table's height and the tool's length together
    tilt_deg: float
    camera_position: float  # metres
    camera_angle_deg: float
    focal_length: float  # a share of it


ERROR_RANGES = {
    "none": ErrorRange(0, 0, 0, 0, 0),
    "usual": ErrorRange(0.0004, 0.05, 0.0007, 0.15, 0.003),
    "poor": ErrorRange(0.0015, 0.2, 0.002, 0.5, 0.01),
}


@dataclass(frozen=True, eq=False)
class TrueCell:
    """What the physics is built from."""

    cell: Cell  # with the true tool length and camera pose
    base_from_table: Array  # the top is its z = 0; its x and y are the base's, but for the tilt
    focal_scale: float  # the true focal length over the one that the driver reports

    def obstacles(self) -> list[Box]:
        """The cell's obstacles in the base frame, with the bins standing on the true table."""
        true_from_stated = self.base_from_table @ transform((0, 0, -self.cell.table.height))
        return [
            Box(box.name, true_from_stated @ box.pose, box.size)
            if box.name.startswith("bin")
            else box
            for box in self.cell.obstacles()
        ]


def draw_true_cell(stated: Cell, errors: str, seed: int) -> TrueCell:
    """A cell that differs from `stated` within the range that `errors` names."""
    within, rng = ERROR_RANGES[errors], np.random.default_rng([seed, ERROR_STREAM])
    height_error = within.height * rng.uniform(-1, 1)
    tool_error = height_error * rng.random()
    tilt = np.radians(within.tilt_deg) * rng.uniform(-1, 1, 2)
    pose = stated.camera.pose
    true_pose = Pose(
        xyz=tuple(pose.xyz + within.camera_position * rng.uniform(-1, 1, 3)),
        rpy_deg=tuple(pose.rpy_deg + within.camera_angle_deg * rng.uniform(-1, 1, 3)),
    )
    parts = {
        "tool": stated.tool.model_copy(update={"length": stated.tool.length + tool_error}),
        "camera": stated.camera.model_copy(update={"pose": true_pose}),
    }
    return TrueCell(
        stated.model_copy(update=parts),
        _table_pose(stated, height_error - tool_error, tilt),
        1 + within.focal_length * rng.uniform(-1, 1),
    )


def _table_pose(stated: Cell, raised: float, tilt: Array) -> Array:
    """The file's table, surveyed or not, raised and tilted about the middle of the work area."""
    survey, (x, y) = stated.survey, stated.table.work_area.centre
    height, slope = (survey.height, survey.slope) if survey else (stated.table.height, (0, 0))
    along_x, along_y = np.arctan(slope) + tilt
    turn = Rotation.from_rotvec((along_y, -along_x, 0)).as_matrix()
    return transform((x, y, height + raised), turn) @ transform((-x, -y, 0))
