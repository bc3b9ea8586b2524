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
from lego_sorter.sim.physics.contacts import contacts_of, forces_on_body
from lego_sorter.sim.physics.quiet import quiet
from lego_sorter.sim.physics.urdf import WRIST_TO_LINK_7, robot_urdf

ARM = list(range(7))
START_POSE = np.radians([0, 10, 0, -80, 0, 90, 0])  # over the table, tool down
FINGER_FORCE = 1.0  # newtons: what the solver needs to hold a 2 g brick, not a real grip
GRIP_PER_KILOGRAM, STRONGEST_GRIP = 80.0, 20.0  # newtons: the solver allows more on heavier things
CARRIAGE_FORCE = 1000.0  # newtons: the linkage does not give way
ARC_STEP = 1e-5  # metres of jaw width, after which the carriage is set anew
CLOSING = 0.0005  # metres: jaws this much wider than their target are closing, or squeezing
# The arm's compliance, put at each of the eight corners of the fingertips: 32 N/mm in all.
CONTACT_STIFFNESS, CONTACT_DAMPING = 4000.0, 10.0  # N/m and N·s/m


class Robot:
    """The arm and the gripper as one PyBullet body, whose base is the world's origin."""

    def __init__(self, bullet: BulletClient, cell: Cell, finger_friction: float) -> None:
        self._bullet, self._cell = bullet, cell
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "robot.urdf")
            file.write_text(robot_urdf(cell))
            flags = pybullet.URDF_USE_SELF_COLLISION | pybullet.URDF_MAINTAIN_LINK_ORDER
            with quiet():
                self.body = bullet.loadURDF(str(file), useFixedBase=True, flags=flags)
        links = bullet.getNumJoints(self.body)
        self._carriage, self.fingers = links - 3, [links - 2, links - 1]
        self._jaw_target = self._arc_width = np.inf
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
            self._bullet.changeDynamics(
                self.body,
                finger,
                lateralFriction=friction,
                contactStiffness=CONTACT_STIFFNESS,
                contactDamping=CONTACT_DAMPING,
            )
        self.put_jaws(self._cell.gripper.max_width)

    def put_jaws(self, width: float) -> None:
        """Teleport the jaws to `width` metres, and hold them there."""
        for finger in self.fingers:
            self._bullet.resetJointState(self.body, finger, width / 2)
        self._bullet.resetJointState(self.body, self._carriage, self._cell.gripper.rise_at(width))
        self.drive_jaws(width)
        self.follow_arc()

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

    def drive_jaws(self, width: float, force: float = FINGER_FORCE) -> None:
        """Move the jaws towards `width` metres, at the gripper's speed."""
        self._jaw_target = width
        opening = width > self.jaw_width()
        for finger in self.fingers:
            # Anchors keep a held brick from creeping, but a skewed one's wedge the jaws shut.
            self._bullet.changeDynamics(self.body, finger, frictionAnchor=not opening)
            self._bullet.setJointMotorControl2(
                self.body,
                finger,
                pybullet.POSITION_CONTROL,
                targetPosition=width / 2,
                force=force,
                maxVelocity=self._cell.gripper.speed / 2,
                positionGain=0.5,
            )

    def tighten(self, mass: float) -> None:
        """Squeeze hard enough for a load of `mass` kilograms, up to a gripper's lightest grip."""
        if (force := min(mass * GRIP_PER_KILOGRAM, STRONGEST_GRIP)) > FINGER_FORCE:
            self.drive_jaws(self._jaw_target, force)

    def follow_arc(self) -> None:
        """Raise the fingertips as the stroke says for the jaws' present width. Call each step."""
        width = self.jaw_width()
        if abs(width - self._arc_width) > ARC_STEP:
            self._arc_width = width
            self._bullet.setJointMotorControl2(
                self.body,
                self._carriage,
                pybullet.POSITION_CONTROL,
                targetPosition=self._cell.gripper.rise_at(width),
                force=CARRIAGE_FORCE,
                positionGain=0.8,
            )

    def is_closing(self) -> bool:
        """Whether the jaws are on their way in, or squeeze something."""
        return self.jaw_width() - self._jaw_target > CLOSING

    def is_shut(self) -> bool:
        return self.jaw_width() < self._cell.gripper.min_width + CLOSING

    def opening_directions(self) -> dict[int, Array]:
        """The unit vector along which each finger opens, in the base frame, by its link."""
        left, right = self.fingers
        turn = self._bullet.getLinkState(self.body, left)[1]
        along = np.array(self._bullet.getMatrixFromQuaternion(turn)[1::3])
        return {left: along, right: -along}

    def link_velocity(self, link: int) -> Array:
        """In m/s, in the base frame."""
        return np.array(self._bullet.getLinkState(self.body, link, True)[6])

    def external_torques(self) -> Array:
        """JᵀF summed over the forces of all contacts on the robot, in N·m, A1 first."""
        contacts = [c for c in contacts_of(self._bullet, self.body) if c.normal_force > 0]
        if not contacts:
            return np.zeros(7)
        # Each joint turns about the z of its link's frame.
        states = self._bullet.getLinkStates(self.body, ARM)
        origins = np.array([state[4] for state in states])
        axes = np.array([self._bullet.getMatrixFromQuaternion(state[5])[2::3] for state in states])
        levers = np.array([contact.position for contact in contacts])[:, None] - origins
        moments = np.cross(levers, forces_on_body(contacts)[:, None])
        carries = np.array([contact.link for contact in contacts])[:, None] >= ARM
        return np.einsum("cjd,jd,cj->j", moments, axes, carries)

    def joint_state(self) -> Array:
        """Positions in radians and velocities in rad/s, as (2, 7)."""
        return np.array([state[:2] for state in self._bullet.getJointStates(self.body, ARM)]).T

    def jaw_width(self) -> float:
        left, right = self._bullet.getJointStates(self.body, self.fingers)
        return left[0] + right[0]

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
