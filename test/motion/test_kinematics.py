import numpy as np
import pytest
from cells import bricks, cell_with
from hypothesis import given
from hypothesis.strategies import floats, sampled_from

from lego_sorter.cell.geometry import pointing_down
from lego_sorter.cell.iiwa import JOINT_RANGE
from lego_sorter.motion.kinematics import Kinematics
from lego_sorter.sim.physics.world import World

ARMS = [{"model": "iiwa14", "flange": 0.126}, {"model": "iiwa7", "flange": 0.154}]
KINEMATICS = [Kinematics(cell_with(arm=arm, tool={"yaw_deg": 30})) for arm in ARMS]


@pytest.mark.parametrize("arm", ARMS)
def test_forward_kinematics_agree_with_pybullet(arm):
    cell = cell_with(arm=arm)
    with World(cell, bricks(), 0) as world:
        for joints in np.random.default_rng(0).uniform(-JOINT_RANGE, JOINT_RANGE, (20, 7)):
            world.robot.put_arm(joints)
            ours = Kinematics(cell).base_from_flange(joints)
            assert np.allclose(ours, world.robot.base_from_flange(), atol=1e-6)


@given(
    sampled_from(KINEMATICS),
    floats(0.45, 0.75),
    floats(-2, 2),
    floats(0, 0.2),
    floats(-3.1, 3.1),
    floats(-0.6, 0.6),
)
def test_a_pose_over_the_table_is_reached_exactly_and_within_the_limits(
    kinematics, radius, heading, height, yaw, arm_angle
):
    at = (radius * np.cos(heading), radius * np.sin(heading), height)
    poses = np.array([pointing_down(at, yaw + turn) for turn in (0, np.pi)])
    joints = kinematics.solve(poses, arm_angle)
    found = ~np.isnan(joints[:, 0])
    assert found.any()
    assert np.allclose(kinematics.base_from_tool(joints[found]), poses[found], atol=1e-7)
    assert (np.abs(joints[found]) < JOINT_RANGE).all()


@pytest.mark.parametrize("radius", [0.1, 0.9])
def test_a_pose_out_of_reach_has_no_solution(radius):
    assert np.isnan(KINEMATICS[0].solve(pointing_down((radius, 0, 0), np.pi))).all()


def test_shifting_keeps_the_tools_orientation_in_any_posture():
    kinematics, joints = KINEMATICS[0], np.radians([20, -40, 100, 70, -30, -60, 10])
    (moved,) = kinematics.shifted(joints, np.array([[0, 0, 0.05]]))
    expected = kinematics.base_from_tool(joints)
    expected[2, 3] += 0.05
    assert np.allclose(kinematics.base_from_tool(moved), expected, atol=1e-5)
    assert np.abs(moved - joints).max() < 0.5
