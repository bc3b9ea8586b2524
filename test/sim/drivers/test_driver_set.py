from dataclasses import replace

import numpy as np
import pytest
from cells import bricks, local_cell

from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import pointing_down
from lego_sorter.sim.drivers.arm_controller import ArmGoal
from lego_sorter.sim.physics.robot import START_POSE

NAMES = [f"A{number}" for number in range(1, 8)]
REST = [0.0] * 7


def goal(end, seconds, **changes):
    plain = ArmGoal(NAMES, [seconds], [list(end)], [REST], [[]])
    return replace(plain, **changes)


def follow(drivers, asked):
    endings = []
    drivers.arm.start(replace(asked, on_end=endings.append))
    while not endings:
        drivers.tick()
    return endings[0]


@pytest.fixture
def cell():
    with local_cell(bricks({"size": "2x4", "colour": "red", "at": [0.55, 0.1]})) as cell:
        yield cell


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"names": NAMES[:6]}, "joints"),
        ({"names": [*NAMES[:6], "B7"]}, "joints"),
        ({"times": [], "positions": [], "velocities": []}, "no points"),
        ({"positions": [[0.0] * 6]}, "one value for each"),
        ({"times": [1.0, 1.0], "positions": [REST] * 2, "velocities": [REST] * 2}, "strictly"),
        ({"has_efforts": True}, "effort"),
        ({"velocities": [[1e-6] * 7]}, "not zero"),
        ({"stamp": 1e-6, "times": [0.001]}, "past"),
    ],
)
def test_the_arm_rejects_what_the_real_controller_rejects(cell, changes, said):
    assert cell.drivers.arm.rejection(goal(START_POSE, 1.0)) is None
    assert said in cell.drivers.arm.rejection(goal(START_POSE, 1.0, **changes))


@pytest.mark.parametrize("derivatives", [([[]], [[]]), ([REST], [[]]), ([REST], [REST])])
def test_a_goal_in_any_order_of_joints_and_of_any_degree_arrives(cell, derivatives):
    end = START_POSE + np.linspace(0, 0.1, 7)
    asked = ArmGoal(NAMES[::-1], [1.0], [end[::-1]], *derivatives)
    assert follow(cell.drivers, asked) == "succeeded"
    assert np.allclose(cell.world.robot.joint_state()[0], end, atol=1e-3)


@pytest.mark.parametrize(
    ("turn", "seconds", "said"),
    [
        (1.0, 0.9, "velocity"),
        (0.05, 0.1, "acceleration"),
        (3.0, 4.0, "position"),
        (np.nan, 1, "NaN"),
    ],
)
def test_a_broken_limit_is_a_fault(cell, turn, seconds, said):
    with pytest.raises(Fault, match=said):
        follow(cell.drivers, goal(START_POSE + np.eye(7)[0] * turn, seconds))


def test_a_distant_first_point_is_a_step_that_breaks_the_velocity_limit(cell):
    with pytest.raises(Fault, match="velocity"):
        follow(cell.drivers, goal(START_POSE + 0.1, 0.0))


@pytest.mark.parametrize(
    ("at", "said"),
    [
        ((0.55, 0, -0.01), "the table"),
        ((0.55, 0.307, 0.03), "bin 0"),
        ((0.55, 0.1, 0.001), "an object"),
    ],
)
def test_a_collision_is_a_fault(cell, at, said):
    cell.world.robot.put_jaws(0.0)
    end = cell.sorter.planner.kinematics.solve(pointing_down(at, np.pi))
    above = cell.sorter.planner.kinematics.solve(pointing_down((*at[:2], 0.08), np.pi))
    assert follow(cell.drivers, goal(above, 2.0)) == "succeeded"
    with pytest.raises(Fault, match=f"a finger hit {said}"):
        follow(cell.drivers, goal(end, 1.0))


def test_a_new_goal_preempts_the_old_and_a_cancel_holds_at_once(cell):
    endings, arm = [], cell.drivers.arm
    for _ in range(2):
        arm.start(goal(START_POSE + 0.3, 2.0, on_end=endings.append))
    for _ in range(100):
        cell.drivers.tick()
    arm.end("cancelled")
    held = cell.world.robot.joint_state()[0]
    for _ in range(50):
        cell.drivers.tick()
    assert endings == ["preempted", "cancelled"]
    assert np.allclose(cell.world.robot.joint_state()[0], held, atol=1e-3)
    assert np.abs(held - START_POSE).min() > 0.1
