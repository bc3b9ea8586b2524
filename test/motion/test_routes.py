import numpy as np
import pytest
from cells import brick, bricks, cell_with, map_of
from hypothesis import given, settings
from hypothesis.strategies import floats, integers, sampled_from

from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import pointing_down, rectangle
from lego_sorter.cell.iiwa import JOINT_RANGE, MAX_ACCELERATION
from lego_sorter.motion.body import Hand
from lego_sorter.motion.drops import BinContents
from lego_sorter.motion.failures import NoRoute
from lego_sorter.motion.grasps import Shape, grasp_options
from lego_sorter.motion.look_pose import look_pose
from lego_sorter.motion.routes import RoutePlanner
from lego_sorter.motion.terrain import Terrain
from lego_sorter.sim.physics.world import World

FAST, SLOW = cell_with(), cell_with(arm={"model": "iiwa7", "speed": 0.1, "tool_speed": 0.1})
POST = {"name": "post", "centre": [0.56, 0.235, 0.1], "size": [0.3, 0.02, 0.2]}
OPEN = Hand(0.08)


def carry(cell, x, y, yaw, index):
    planner = RoutePlanner(cell)
    grasp = grasp_options(Shape((x, y), yaw, 0.032, 0.016, 0.0096, 0.0136), cell, planner.sides)[0]
    postures = planner.postures(grasp.tool_poses())
    start = planner.route(look_pose(cell), postures, Hand(grasp.opening)).end
    drops = planner.postures(next(BinContents(cell, index).drop_poses(grasp.carried)))
    return planner, planner.route(start, drops, Hand(grasp.opening, grasp.carried))


def collisions(world, path):
    """What PyBullet's own meshes say of the poses."""
    found = []
    for joints in path:
        world.robot.put_arm(joints)
        world.bullet.performCollisionDetection()
        found.append(any(c[8] < 0 for c in world.bullet.getContactPoints(world.robot.body)))
    return np.array(found)


@settings(max_examples=25)
@given(
    sampled_from([FAST, SLOW]), floats(0.46, 0.68), floats(-0.2, 0.2), floats(-2, 2), integers(0, 7)
)
def test_the_spline_that_the_controller_follows_keeps_every_limit(cell, x, y, yaw, index):
    planner, motion = carry(cell, x, y, yaw, index)
    times = np.linspace(0, motion.duration, 4000)
    speed = cell.arm.speed
    assert (np.abs(motion.spline(times)) < JOINT_RANGE).all()
    assert (np.abs(motion.spline(times, 1)) <= cell.arm.spec.max_velocity * speed).all()
    assert (np.abs(motion.spline(times, 2)) <= MAX_ACCELERATION * speed).all()
    assert not motion.velocities[[0, -1]].any()
    assert (np.diff(motion.times) > 0).all()
    tips = planner.kinematics.base_from_tool(motion.spline(times))[:, :3, 3]
    assert np.linalg.norm(np.diff(tips, axis=0), axis=1).max() / times[1] <= cell.arm.tool_speed
    among_bricks = tips[:, 2] < 0.02
    assert np.abs(tips[among_bricks, :2] - (x, y)).max() < 0.001


def test_a_motion_uses_the_limits_that_it_has():
    _, motion = carry(FAST, 0.6, -0.2, 0, 0)
    velocity, acceleration = motion.peaks()
    assert (velocity / FAST.arm.spec.max_velocity).max() > 0.95
    assert (acceleration / MAX_ACCELERATION).max() > 0.9


@pytest.mark.parametrize("offset", [0, 1e-5, 2e-3, 2e-2])
@pytest.mark.parametrize("height", [0.003, 0.03, 0.3])
def test_a_goal_where_the_arm_almost_is_gets_a_short_motion(offset, height):
    planner = RoutePlanner(FAST)
    start, goal = (
        planner.kinematics.solve(pointing_down((0.55, y, height), np.pi)) for y in (0, offset)
    )
    motion = planner.route(start, goal[None], OPEN)
    assert np.allclose(motion.end, goal)
    assert motion.duration < 1


def test_a_motion_moved_to_the_measured_start_keeps_its_end():
    _, motion = carry(FAST, 0.6, -0.2, 0, 0)
    moved = motion.starting_at(motion.positions[0] + 0.001)
    assert np.allclose(moved.positions[0], motion.positions[0] + 0.001)
    assert np.allclose(moved.end, motion.end)
    assert not moved.velocities[[0, -1]].any()


def test_a_route_goes_around_a_keep_out_box_that_the_usual_one_would_hit():
    cell = cell_with(keep_out=[POST])
    with World(cell, bricks(), 0) as world:
        world.robot.put_jaws(0.024)
        for planned_in, hits in ((FAST, True), (cell, False)):
            _, motion = carry(planned_in, 0.56, 0.0, 0, 0)
            path = motion.spline(np.linspace(0, motion.duration, 200))
            assert collisions(world, path).any() == hits


def test_a_goal_in_a_keep_out_box_is_refused_by_the_boxs_name():
    planner = RoutePlanner(cell_with(keep_out=[POST]))
    goals = planner.postures(pointing_down((0.56, 0.235, 0.1), np.pi)[None])
    with pytest.raises(NoRoute, match="keep-out box 'post'"):
        planner.route(look_pose(FAST), goals, OPEN)


@pytest.mark.parametrize("model", ["iiwa7", "iiwa14"])
def test_no_pose_that_collides_in_the_physics_passes_the_check(model):
    cell = cell_with(
        arm={"model": model}, keep_out=[POST | {"centre": [0, 0.5, 0.6], "size": [1, 0.1, 1]}]
    )
    poses = np.random.default_rng(1).uniform(-JOINT_RANGE, JOINT_RANGE, (1500, 7))
    with World(cell, bricks(), 0) as world:
        colliding = poses[collisions(world, poses)]
    assert len(colliding) > 200
    checker = RoutePlanner(cell).checker
    assert all(checker.clash(joints[None], OPEN) for joints in colliding)


def test_the_look_pose_is_reached_from_wherever_the_arm_starts():
    planner = RoutePlanner(FAST)
    in_a_bin = planner.postures(pointing_down((0.55, 0.375, 0.03), np.pi)[None])[:1]
    anywhere = np.random.default_rng(2).uniform(-0.9 * JOINT_RANGE, 0.9 * JOINT_RANGE, (40, 7))
    starts = [
        q for q in [*in_a_bin, np.zeros(7), *anywhere] if not planner.checker.clash(q[None], OPEN)
    ]
    assert len(starts) > 25
    with World(FAST, bricks(), 0) as world:
        for start in starts:
            motion = planner.route(start, look_pose(FAST)[None], OPEN)
            assert np.allclose(motion.positions[0], start)
            assert not collisions(world, motion.spline(np.linspace(0, motion.duration, 100))).any()


def test_an_arm_that_starts_deep_in_the_table_is_not_moved():
    planner = RoutePlanner(FAST)
    start = planner.kinematics.solve(pointing_down((0.55, 0, -0.03), np.pi))
    with pytest.raises(Fault, match="would hit the table"):
        planner.route(start, look_pose(FAST)[None], OPEN)


def test_a_route_goes_over_a_wall_on_the_map_that_the_usual_one_would_hit():
    wall = {"shape": "box", "extent": [0.3, 0.02, 0.2], "colour": "tan", "at": [0.57, 0.1]}
    seen = brick("red", footprint=rectangle(wall["at"], wall["extent"], 0), max_height=0.204)
    terrain = Terrain.of(FAST, map_of([seen], FAST), 0.005)
    planner = RoutePlanner(FAST)
    start = planner.kinematics.solve(pointing_down((0.55, -0.1, 0.004), np.pi))
    goals = planner.postures(pointing_down((0.55, 0.375, 0.08), np.pi)[None])
    with World(FAST, bricks(others=[wall | {"yaw_deg": 0}]), 0) as world:
        for planned_in, hits in ((None, True), (terrain, False)):
            motion = planner.route(start, goals, OPEN, terrain=planned_in)
            path = motion.spline(np.linspace(0, motion.duration, 200))
            assert collisions(world, path).any() == hits


def test_a_way_round_a_pillar_that_no_crossing_clears_is_found_and_is_always_the_same():
    pillar = {"name": "pillar", "centre": [0.62, 0, 0.75], "size": [0.25, 0.04, 1.5]}
    cell = cell_with(keep_out=[pillar])
    planner = RoutePlanner(cell)
    start, goal = (
        planner.kinematics.solve(pointing_down((0.5, y, 0.1), np.pi)) for y in (-0.3, 0.3)
    )
    motion, again = (planner.route(start, goal[None], OPEN) for _ in range(2))
    assert np.array_equal(motion.positions, again.positions)
    assert np.allclose(motion.end, goal)
    with World(cell, bricks(), 0) as world:
        assert collisions(world, np.linspace(start, goal, 50)).any()
        assert not collisions(world, motion.spline(np.linspace(0, motion.duration, 300))).any()


def test_only_a_probing_move_may_go_down_to_the_table():
    planner, down = RoutePlanner(FAST), np.array([0, 0, -0.022])
    start = planner.kinematics.solve(pointing_down((0.55, 0, 0.02), np.pi))
    with pytest.raises(NoRoute, match="the table"):
        planner.straight(start, down, Hand(0))
    end = planner.straight(start, down, Hand(0), probing=True).end
    assert planner.kinematics.base_from_tool(end)[2, 3] == pytest.approx(-0.002, abs=1e-5)
