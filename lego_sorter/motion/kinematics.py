"""Forward and closed-form inverse kinematics of the iiwa, a spherical-revolute-spherical arm."""

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, transform
from lego_sorter.cell.iiwa import JOINT_RANGE

LIMIT_MARGIN = np.radians(2)  # a joint that touches its limit drops the robot's connection
USABLE_RANGE = JOINT_RANGE - LIMIT_MARGIN
MIN_BEND = np.radians(8)  # of the elbow: straighter, a millimetre takes a swing of the arm
NEWTON_STEPS = 10
NUDGE = 1e-6  # radians, for finite differences


def _about_z(angle: Array) -> Array:
    cos, sin, zero = np.cos(angle), np.sin(angle), np.zeros_like(angle)
    rows = [cos, -sin, zero, sin, cos, zero, zero, zero, zero + 1]
    return np.stack(rows, axis=-1).reshape(*np.shape(angle), 3, 3)


def _about_y(angle: Array) -> Array:
    cos, sin, zero = np.cos(angle), np.sin(angle), np.zeros_like(angle)
    rows = [cos, zero, sin, zero, zero + 1, zero, -sin, zero, cos]
    return np.stack(rows, axis=-1).reshape(*np.shape(angle), 3, 3)


def _zyz(rotation: Array) -> Array:
    """The angles (..., 3) about z, y and z, the middle one from 0 to π."""
    return np.stack(
        [
            np.arctan2(rotation[..., 1, 2], rotation[..., 0, 2]),
            np.arccos(np.clip(rotation[..., 2, 2], -1, 1)),
            np.arctan2(rotation[..., 2, 1], -rotation[..., 2, 0]),
        ],
        axis=-1,
    )


class Kinematics:
    """Joints are radians, with any leading dimensions; poses are in the base frame."""

    def __init__(self, cell: Cell) -> None:
        self._arm = cell.arm.spec
        self._flange = cell.arm.flange
        self._shoulder = np.array([0, 0, self._arm.shoulder_height])
        self._flange_from_tool = cell.tool.flange_from_tool
        self._tool_from_wrist = np.linalg.inv(
            transform((0, 0, self._flange)) @ self._flange_from_tool
        )

    def skeleton(self, joints: Array) -> tuple[Array, Array]:
        """The centres (..., 4, 3) of shoulder, elbow, wrist and flange, and the flange's pose."""
        q = np.moveaxis(np.asarray(joints, float), -1, 0)
        upper_arm = _about_z(q[0]) @ _about_y(q[1])
        forearm = upper_arm @ _about_z(q[2]) @ _about_y(-q[3])
        hand = forearm @ _about_z(q[4]) @ _about_y(q[5]) @ _about_z(q[6])
        elbow = self._shoulder + self._arm.upper_arm * upper_arm[..., 2]
        wrist = elbow + self._arm.forearm * forearm[..., 2]
        face = wrist + self._flange * hand[..., 2]
        flange = np.zeros((*face.shape[:-1], 4, 4))
        flange[..., :3, :3], flange[..., :3, 3], flange[..., 3, 3] = hand, face, 1
        shoulder = np.broadcast_to(self._shoulder, elbow.shape)
        return np.stack([shoulder, elbow, wrist, face], axis=-2), flange

    def base_from_flange(self, joints: Array) -> Array:
        return self.skeleton(joints)[1]

    def base_from_tool(self, joints: Array) -> Array:
        """The pose (..., 4, 4) of the point between the fingertips."""
        return self.base_from_flange(joints) @ self._flange_from_tool

    def solve(self, base_from_tool: Array, arm_angle: Array | float = 0.0) -> Array:
        """Joints that put the tool at a pose; NaN where that is out of reach or past a limit.

        `arm_angle` swings the elbow about the line from shoulder to wrist; at 0 it is highest.
        Poses (..., 4, 4) and angles (...) broadcast. The elbow is always the one with A4 < 0.
        """
        wrist_pose = base_from_tool @ self._tool_from_wrist
        reach = wrist_pose[..., :3, 3] - self._shoulder
        distance = np.linalg.norm(reach, axis=-1)
        upper, fore = self._arm.upper_arm, self._arm.forearm
        bend = np.arccos(np.clip((distance**2 - upper**2 - fore**2) / (2 * upper * fore), -1, 1))
        lift = np.arctan2(fore * np.sin(bend), upper + fore * np.cos(bend))
        heading = np.arctan2(reach[..., 1], reach[..., 0])
        tilt = np.arctan2(np.hypot(reach[..., 0], reach[..., 1]), reach[..., 2])
        aimed = _about_z(heading) @ _about_y(tilt)
        shoulder = aimed @ _about_z(np.asarray(arm_angle, float)) @ _about_y(-lift)
        hand = (shoulder @ _about_y(bend)).swapaxes(-1, -2) @ wrist_pose[..., :3, :3]

        first = _zyz(shoulder)
        # Leaning back through the vertical is A2 < 0, not half a turn of A1 and of A3.
        back = np.cos(first[..., 0] - heading) < 0
        first = np.where(back[..., None], first * (1, -1, 1) + (np.pi, 0, np.pi), first)
        elbow = np.broadcast_to(-bend, first.shape[:-1])[..., None]
        joints = (np.concatenate([first, elbow, _zyz(hand)], axis=-1) + np.pi) % (2 * np.pi) - np.pi
        usable = (np.abs(joints) <= USABLE_RANGE).all(axis=-1) & (bend >= MIN_BEND)
        return np.where(usable[..., None], joints, np.nan)

    def shifted(self, joints: Array, offsets: Array) -> Array:
        """Joints (n, 7) close to `joints` that move the tool by offsets (n, 3) without turning it.

        Unlike `solve` this stays in whatever posture the arm is in. NaN where it cannot.
        """
        goals = np.tile(self.base_from_tool(joints), (len(offsets), 1, 1))
        goals[:, :3, 3] += offsets
        found = np.tile(joints, (len(offsets), 1))
        for _ in range(NEWTON_STEPS):
            poses, jacobian = self._linearised(found)
            error = _twist(poses, goals)
            reached = np.abs(error).max(axis=-1) < 1e-6
            if reached.all():
                break
            found = found + (np.linalg.pinv(jacobian) @ error[..., None])[..., 0].clip(-0.3, 0.3)
        usable = reached & (np.abs(found) <= JOINT_RANGE).all(axis=-1)
        return np.where(usable[:, None], found, np.nan)

    def rise_rates(self, joints: Array) -> Array:
        """The radians (n, 7) for each metre, as `shifted` would lift the tool from each posture."""
        return np.linalg.pinv(self._linearised(joints)[1])[..., 2]

    def _linearised(self, joints: Array) -> tuple[Array, Array]:
        """The tool's poses (n, 4, 4) and Jacobians (n, 6, 7)."""
        poses = self.base_from_tool(joints[:, None] + np.vstack([np.zeros(7), NUDGE * np.eye(7)]))
        return poses[:, 0], _twist(poses[:, :1], poses[:, 1:]).swapaxes(1, 2) / NUDGE


def _twist(start: Array, end: Array) -> Array:
    """The small shift and turn (..., 6) from one pose to another."""
    turn = np.cross(start[..., :3, :3], end[..., :3, :3], axis=-2).sum(axis=-1) / 2
    return np.concatenate([end[..., :3, 3] - start[..., :3, 3], turn], axis=-1)
