"""Tell a camera's pose that no mount could give, as a failed hand-eye solve leaves behind."""

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, apply

ON_WRIST = (0.02, 0.6)  # metres from the middle of the flange
ABOVE_TABLE = (0.1, 3.0)  # metres
OFF_AXIS = np.radians(60)  # between a fixed camera's axis and the middle of the work area


def why_implausible(cell: Cell, pose: Array) -> str:
    """Words for what is wrong with this `camera.pose`; empty if nothing is."""
    if cell.camera.mount == "wrist":
        distance = np.linalg.norm(pose[:3, 3])
        if not ON_WRIST[0] <= distance <= ON_WRIST[1]:
            return f"it puts the lens {distance * 1000:.0f} mm from the middle of the flange"
        return "it has the camera look back along the arm" if pose[2, 2] < -0.1 else ""
    altitude = pose[2, 3] - cell.table.height
    if not ABOVE_TABLE[0] <= altitude <= ABOVE_TABLE[1]:
        return f"it puts the lens {altitude * 1000:.0f} mm above the table"
    middle = apply(np.linalg.inv(pose), np.array([*cell.table.work_area.centre, cell.table.height]))
    if middle[2] < np.cos(OFF_AXIS) * np.linalg.norm(middle):
        return "it has the camera look away from the work area"
    return ""
