"""The robot's collision model: spheres along its links, and boxes on its flange."""

from dataclasses import dataclass

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, Box, transform, z_along
from lego_sorter.motion.kinematics import Kinematics

# Each link runs between two of: foot, shoulder, elbow, wrist and flange. Its spheres are given as
# (share of the way, radius in metres), and cover the meshes of the iiwa 14, the thicker arm.
LINKS = {
    "the base": [(0.15, 0.15), (0.45, 0.12), (0.75, 0.125)],
    "the upper arm": [(0, 0.13), (0.2, 0.125), (0.4, 0.1), (0.6, 0.1), (0.8, 0.115), (1, 0.12)],
    "the forearm": [(0.15, 0.115), (0.3, 0.1), (0.45, 0.085), (0.6, 0.095), (0.8, 0.105)],
    "the wrist": [(0, 0.11), (0.65, 0.075)],
}
SPHERE_NAMES = np.array([name for name, spheres in LINKS.items() for _ in spheres])
SPHERE_RADII = np.array([radius for spheres in LINKS.values() for _, radius in spheres])
_LINK_OF = np.array([index for index, spheres in enumerate(LINKS.values()) for _ in spheres])
_SHARES = np.array([[share] for spheres in LINKS.values() for share, _ in spheres])
FINGERS = "the fingers"


@dataclass(frozen=True)
class Hand:
    """The state of the jaws during a motion."""

    opening: float  # the widest that they will be
    carried: Box | None = None  # in the tool's frame


def sphere_centres(skeleton: Array) -> Array:
    """The links' spheres (..., n, 3) in the base frame, for `Kinematics.skeleton`'s points."""
    points = np.concatenate([np.zeros_like(skeleton[..., :1, :]), skeleton], axis=-2)
    return points[..., _LINK_OF, :] * (1 - _SHARES) + points[..., _LINK_OF + 1, :] * _SHARES


def hand_boxes(cell: Cell, hand: Hand) -> list[Box]:
    """Everything past the flange, in its frame."""
    width, thickness, length = cell.tool.finger
    size = np.array([width, hand.opening + 2 * thickness, length])
    held = [Box(FINGERS, transform((0, 0, -length / 2)), size)]
    if cell.tool.finger_root:
        above, thickest = cell.tool.finger_root
        size = np.array([width, hand.opening + 2 * thickest, length - above])
        held.append(Box(FINGERS, transform((0, 0, -(length + above) / 2)), size))
    held += [hand.carried] if hand.carried else []
    from_tool = cell.tool.flange_from_tool
    return cell.flange_boxes() + [Box(box.name, from_tool @ box.pose, box.size) for box in held]


def occluders(cell: Cell, joints: Array, opening: float) -> list[Box]:
    """Boxes in the base frame around whatever of the robot could stand in the camera's view."""
    skeleton, flange = Kinematics(cell).skeleton(joints)
    boxes = [
        Box(box.name, flange @ box.pose, box.size)
        for box in hand_boxes(cell, Hand(opening))
        if box.name != cell.camera.housing_box.name
    ]
    ends = np.vstack([np.zeros(3), skeleton])
    for (name, spheres), start, end in zip(LINKS.items(), ends, ends[1:], strict=False):
        if name == "the wrist" and cell.camera.mount == "wrist":
            continue  # the camera sits on it, looking away
        radius = max(radius for _, radius in spheres)
        along = z_along(end - start)
        size = np.array([2 * radius, 2 * radius, np.linalg.norm(end - start) + radius])
        boxes.append(Box(name, transform((start + end) / 2, along), size))
    return boxes
