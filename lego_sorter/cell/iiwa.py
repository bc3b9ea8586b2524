"""Dimensions and limits of the LBR iiwa 7 and 14, from KUKA's data sheets."""

from dataclasses import dataclass

import numpy as np

from lego_sorter.cell.geometry import Array

JOINT_RANGE = np.radians([170, 120, 170, 120, 170, 120, 175])
# KUKA publishes no acceleration limits. These, in rad/s², are those of Drake's iiwa 14 model.
MAX_ACCELERATION = np.array([8.57, 8.57, 8.74, 11.36, 12.23, 15.72, 15.72])


@dataclass(frozen=True, eq=False)
class ArmModel:
    """Link lengths in metres, and each joint's limits in rad/s and N·m."""

    shoulder_height: float
    upper_arm: float
    forearm: float
    max_velocity: Array
    max_torque: Array


ARM_MODELS = {
    "iiwa7": ArmModel(
        0.34,
        0.40,
        0.40,
        np.radians([98, 98, 100, 130, 140, 180, 180]),
        np.array([176, 176, 110, 110, 110, 40, 40]),
    ),
    "iiwa14": ArmModel(
        0.36,
        0.42,
        0.40,
        np.radians([85, 85, 100, 75, 130, 135, 135]),
        np.array([320, 320, 176, 176, 110, 40, 40]),
    ),
}
