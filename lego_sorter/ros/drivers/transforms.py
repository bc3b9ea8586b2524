"""Cross-check the cell file against tf, where tf has the frames."""

from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.qos import qos_profile_sensor_data
from scipy.spatial.transform import Rotation
from tf2_msgs.msg import TFMessage

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.execution.checks import Check
from lego_sorter.motion.kinematics import Kinematics
from lego_sorter.ros.conversions import transform_from
from lego_sorter.ros.process import LATCHED_FROM_MANY, CellNode, wait_until

LISTENING_TIME = 1.0  # wall seconds
# Metres and degrees. The camera's place in tf may be only that of a drawing.
ARM_TOLERANCE, CAMERA_TOLERANCE = (0.003, 0.5), (0.015, 5.0)


class Tree:
    """The newest transforms. tf2_ros has no wheel, and an arm at rest needs no interpolation."""

    def __init__(self) -> None:
        self._edges: dict[str, Any] = {}  # by child

    def add(self, message: TFMessage) -> None:
        self._edges = self._edges | {each.child_frame_id: each for each in message.transforms}

    def pose(self, parent: str, child: str) -> Array | None:
        """Of `child` in `parent`; None if nothing joins them."""
        (root, first), (other_root, second) = self._from_root(parent), self._from_root(child)
        return np.linalg.inv(first) @ second if root == other_root else None

    def _from_root(self, frame: str) -> tuple[str, Array]:
        edges, pose = dict(self._edges), np.eye(4)
        while edge := edges.pop(frame, None):  # taken out, so that a loop ends
            frame, pose = edge.header.frame_id, transform_from(edge.transform) @ pose
        return frame, pose


def listen(node: CellNode, cell: Cell, optical: str, interrupt: Callable[[], None]) -> Tree:
    """Until it has the frames that `check_frames` needs, or for a second."""
    tree, arm = Tree(), cell.arm
    if not node.count_publishers("/tf_static"):  # as every robot_state_publisher does
        return tree
    subscriptions = [
        node.soon(node.create_subscription, TFMessage, topic, tree.add, profile).result()
        for topic, profile in (("/tf", qos_profile_sensor_data), ("/tf_static", LATCHED_FROM_MANY))
    ]

    def has_all() -> bool:
        return all(tree.pose(arm.base_frame, to) is not None for to in (arm.flange_frame, optical))

    try:
        wait_until(has_all, LISTENING_TIME, interrupt)
    finally:
        for subscription in subscriptions:
            node.soon(node.destroy_subscription, subscription)
    return tree


def check_frames(tree: Tree, cell: Cell, joints: Array, optical: str) -> Check:
    """`optical` is the images' frame, and the arm rests at `joints`."""
    arm, camera, agreed = cell.arm, cell.camera, []
    on_wrist = camera.mount == "wrist"
    comparisons = [
        (
            arm.base_frame,
            arm.flange_frame,
            Kinematics(cell).base_from_flange(joints) @ arm.flange_from_frame,
            ARM_TOLERANCE,
            "correct arm.model, arm.joints or arm.flange; if only the driver's model has another "
            "flange, state its distance as arm.flange_frame_at",
        ),
        (
            arm.flange_frame if on_wrist else arm.base_frame,
            optical if "optical" in optical else "",  # any other has other axes
            np.linalg.inv(arm.flange_from_frame if on_wrist else np.eye(4)) @ camera.pose.matrix,
            CAMERA_TOLERANCE,
            "calibrate, or correct whichever of camera.pose and tf is wrong",
        ),
    ]
    for parent, child, ours, (metres, degrees), remedy in comparisons:
        if (theirs := tree.pose(parent, child)) is None:
            continue
        error = np.linalg.inv(ours) @ theirs
        apart = np.linalg.norm(error[:3, 3])
        turned = np.degrees(Rotation.from_matrix(error[:3, :3]).magnitude())
        if apart > metres or turned > degrees:
            found = f"{apart * 1000:.0f} mm and {turned:.1f}° from where the cell file has it"
            return Check("tf", False, f"'{child}' is {found}; {remedy}")
        agreed.append(f"'{child}'")
    none = "has neither the flange nor the camera, so nothing was compared"
    return Check("tf", True, f"agrees on {' and '.join(agreed)}" if agreed else none)
