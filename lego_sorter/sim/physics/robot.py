"""The simulated arm and gripper: motors and sensors, with no controller."""

import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
import pybullet
from pybullet_utils.bullet_client import BulletClient
from scipy.spatial.transform import Rotation

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, transform
from lego_sorter.sim.physics.urdf import WRIST_TO_LINK_7, robot_urdf

ARM = list(range(7))
START_POSE = np.radians([0, 10, 0, -80, 0, 90, 0])  # over the table, tool down
FINGER_FORCE = 1.0  # newtons: what the solver needs to hold a 2 g brick, not a real grip


class Robot:
    """The arm and the gripper as one PyBullet body, whose base is the world's origin."""

    def __init__(self, bullet: BulletClient, cell: Cell, finger_friction: float) -> None:
        self._bullet, self._cell = bullet, cell
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "robot.urdf")
            file.write_text(robot_urdf(cell))
            flags = pybullet.URDF_USE_SELF_COLLISION | pybullet.URDF_MAINTAIN_LINK_ORDER
            self.body = bullet.loadURDF(str(file), useFixedBase=True, flags=flags)
        links = bullet.getNumJoints(self.body)
        self.fingers = [links - 2, links - 1]
        self._torques = cell.arm.spec.max_torque.tolist()
        # The hulls of links up to two apart overlap as modelled. The tool counts as link 6.
        for first, second in combinations(range(-1, links), 2):
            if min(second, 6) - min(first, 6) <= 2:
                bullet.setCollisionFilterPair(self.body, self.body, first, second, False)
        self._couple_fingers(finger_friction)
        self.put_arm(START_POSE)

    def _couple_fingers(self, friction: float) -> None:
        left, right = self.fingers
        gear = self._bullet.createConstraint(
            self.body, left, self.body, right, pybullet.JOINT_GEAR, (0, 1, 0), (0, 0, 0), (0, 0, 0)
        )
        self._bullet.changeConstraint(gear, gearRatio=-1, erp=0.5, maxForce=50)
        for finger in self.fingers:
            self._bullet.changeDynamics(self.body, finger, lateralFriction=friction)
        self.put_jaws(self._cell.gripper.max_width)

    def put_jaws(self, width: float) -> None:
        """Teleport the jaws to `width` metres, and hold them there."""
        for finger in self.fingers:
            self._bullet.resetJointState(self.body, finger, width / 2)
        self.drive_jaws(width)

    def put_arm(self, joints: Array) -> None:
        """Teleport the arm to `joints`, in radians, and hold it there."""
        for joint, angle in enumerate(joints):
            self._bullet.resetJointState(self.body, joint, angle)
        self.drive_arm(joints, np.zeros(7))

    def drive_arm(self, positions: Array, velocities: Array) -> None:
        """Set the seven motors' targets, in radians and rad/s."""
        self._bullet.setJointMotorControlArray(
            self.body,
            ARM,
            pybullet.POSITION_CONTROL,
            targetPositions=positions.tolist(),
            targetVelocities=velocities.tolist(),
            forces=self._torques,
        )

    def drive_jaws(self, width: float) -> None:
        """Move the jaws towards `width` metres, at the gripper's speed."""
        opening = width > self.jaw_width()
        for finger in self.fingers:
            # Anchors keep a held brick from creeping, but a skewed one's wedge the jaws shut.
            self._bullet.changeDynamics(self.body, finger, frictionAnchor=not opening)
            self._bullet.setJointMotorControl2(
                self.body,
                finger,
                pybullet.POSITION_CONTROL,
                targetPosition=width / 2,
                force=FINGER_FORCE,
                maxVelocity=self._cell.gripper.speed / 2,
                positionGain=0.5,
            )

    def joint_state(self) -> Array:
        """Positions in radians and velocities in rad/s, as (2, 7)."""
        return np.array([state[:2] for state in self._bullet.getJointStates(self.body, ARM)]).T

    def jaw_width(self) -> float:
        return sum(state[0] for state in self._bullet.getJointStates(self.body, self.fingers))

    def base_from_flange(self) -> Array:
        return self._link_pose(6) @ transform((0, 0, self._cell.arm.flange - WRIST_TO_LINK_7))

    def link_poses(self) -> dict[str, Array]:
        """The pose in the base frame of every link but the base, by its name in the URDF."""
        return {
            self._bullet.getJointInfo(self.body, link)[12].decode(): self._link_pose(link)
            for link in range(self.fingers[-1] + 1)
        }

    def _link_pose(self, link: int) -> Array:
        position, turn = self._bullet.getLinkState(self.body, link, False, True)[4:6]
        return transform(position, Rotation.from_quat(turn).as_matrix())

    def part_name(self, link: int) -> str:
        """What collision messages call the link of this index."""
        if link in self.fingers:
            return "a finger"
        return f"link {link + 1}" if link < 7 else self._cell.flange_boxes()[link - 7].name
