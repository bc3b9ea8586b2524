"""The world, driven by hand: nothing here goes through the product's planner or supervisor."""

import numpy as np
import pytest
from cells import bricks, cell_with

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.geometry import apply, pointing_down
from lego_sorter.motion.kinematics import Kinematics
from lego_sorter.sim.drivers.driver_set import Drivers
from lego_sorter.sim.drivers.gripper_controller import GripperController
from lego_sorter.sim.drivers.quirks import quirks_of
from lego_sorter.sim.physics.collisions import Collision
from lego_sorter.sim.physics.true_cell import draw_true_cell
from lego_sorter.sim.physics.world import STEP, World

CELL = cell_with().simulated(1)
KINEMATICS = Kinematics(CELL)
X, Y = 0.55, 0.15  # a spot on the work area, near bin 0
MUG = {"shape": "cylinder", "extent": [0.08, 0.08, 0.095], "colour": "blue", "at": [X - 0.07, Y]}


def red(size="2x4", at=(X, Y), **keys):
    return {"size": size, "colour": "red", "at": at, **keys}


def world_with(*listed, seed=0, errors="none", **keys):
    return World(CELL, bricks(*listed, errors=errors, **keys), seed)


class Hand:
    """Moves the tool in straight lines. It points down, and its jaws close along the base's y."""

    def __init__(self, world, at, jaws=0.0):
        self.world, self.at = world, np.array(at)
        world.robot.put_arm(self.joints(at))
        world.robot.put_jaws(jaws)

    @staticmethod
    def joints(at):
        return KINEMATICS.solve(pointing_down(at, np.pi))

    def move(self, by, speed=0.1):
        """`speed` is the peak, in m/s."""
        knots = np.linspace(0, 1, 9)
        path = np.array([self.joints(self.at + share * np.array(by)) for share in knots])
        steps = int(np.pi / 2 * np.linalg.norm(by) / speed / STEP)
        shares = (1 - np.cos(np.linspace(0, np.pi, steps))) / 2
        joints = np.column_stack([np.interp(shares, knots, column) for column in path.T])
        for now, then in zip(joints, [*joints[1:], joints[-1]], strict=True):
            self.world.robot.drive_arm(now, (then - now) / STEP)
            self.world.step()
        self.at = self.at + by
        self.wait(0.04)

    def jaws(self, width):
        self.world.robot.drive_jaws(width)
        self.wait(0.2)

    def wait(self, seconds):
        for _ in range(int(seconds / STEP)):
            self.world.step()

    def force(self):
        """The force at the tool that explains the external torques, in newtons."""
        joints = self.world.robot.joint_state()[0]

        def tip(joints):
            return (KINEMATICS.skeleton(joints)[1] @ CELL.tool.flange_from_tool)[:3, 3]

        transposed = np.array([(tip(joints + 1e-6 * e) - tip(joints)) / 1e-6 for e in np.eye(7)])
        return np.linalg.lstsq(transposed, self.world.external_torques(), rcond=None)[0]


def gripping(world, width):
    hand = Hand(world, (X, Y, 0.001), width + 0.008)
    hand.jaws(0.0)
    return hand


def height_of(world, index=0):
    return world.bullet.getBasePositionAndOrientation(list(world.pieces)[index])[0][2]


@pytest.mark.parametrize("friction", [1.0, 0.0])
@pytest.mark.parametrize(
    ("piece", "width"),
    [
        (red("1x1"), 0.008),
        (red("1x2", kind="plate"), 0.008),
        (red("4x6", kind="plate"), 0.032),
        (red("2x4", kind="duplo"), 0.032),
    ],
)
def test_the_jaws_hold_by_friction_and_not_without(piece, width, friction):
    with world_with(piece, finger_friction=friction) as world:
        gripping(world, width).move((0, 0, 0.05), speed=0.3)
        assert (height_of(world) > 0.04) == (friction > 0)
        assert world.on_work_area() == [friction == 0]


@pytest.mark.parametrize(("width", "rise"), [(0, 0), (0.032, 0.0009), (0.064, 0.0067)])
def test_the_fingertips_rise_as_the_jaws_open(width, rise):
    with world_with() as world:
        hand = Hand(world, (X, Y, 0.01), 0.04)
        hand.jaws(width)
        hand.wait(0.1)
        gaps = world.bullet.getClosestPoints(world.robot.body, world.table, 0.02)
        lowest = min(gap[8] for gap in gaps if gap[3] in world.robot.fingers)
        assert lowest == pytest.approx(0.01 + rise, abs=0.0002)


@pytest.mark.parametrize(("height", "hits"), [(0.015, False), (0.03, True)])
def test_the_fingers_thick_root_hits_what_their_tips_pass(height, hits):
    block = {"shape": "box", "extent": [0.03, 0.02, height], "colour": "red", "at": [X, Y + 0.02]}
    with world_with(others=[block]) as world:
        hand = Hand(world, (X, Y, 0.02))
        if hits:
            with pytest.raises(Collision, match="a finger hit an object"):
                hand.move((0, 0, -0.019))
        else:
            hand.move((0, 0, -0.019))


def test_a_robotiq_truncates_its_goal_to_a_count_and_reports_whole_counts():
    count = 0.7929 / 227
    with world_with() as world:
        gripper = GripperController(world, quirks_of(CELL))
        gripper.start(200.9 * count, 20, lambda ending: None)
        for _ in range(300):
            world.step()
        assert world.robot.jaw_width() == pytest.approx(
            CELL.gripper.width_at(200 * count), abs=2e-5
        )
        assert gripper.position == pytest.approx(200 * count)


@pytest.mark.parametrize(
    ("errors", "limits"),
    [
        ("none", (0, 0, 0, 0, 0)),
        ("usual", (0.0004, 0.05, 0.0007, 0.15, 0.003)),
        ("poor", (0.0015, 0.2, 0.002, 0.5, 0.01)),
    ],
)
def test_the_errors_fill_their_ranges(errors, limits):
    drawn = []
    for seed in range(100):
        true = draw_true_cell(CELL, errors, seed)
        pose, stated = true.cell.camera.pose, CELL.camera.pose
        table = apply(true.base_from_table, (*CELL.table.work_area.centre, 0))[2]
        figures = (
            table + true.cell.tool.length - CELL.tool.length,
            np.degrees(true.base_from_table[2, :2]),
            np.subtract(pose.xyz, stated.xyz),
            np.subtract(pose.rpy_deg, stated.rpy_deg),
            true.focal_scale - 1,
        )
        drawn.append([np.abs(figure).max() for figure in figures])
    assert np.max(drawn, axis=0) == pytest.approx(0.97 * np.array(limits), rel=0.031)


def test_pieces_rest_on_the_true_table_and_the_camera_is_not_where_its_file_says():
    with world_with(red(), errors="poor", seed=1) as world:
        Hand(world, (X, Y, 0.1)).wait(0.2)
        table = apply(world.base_from_table, (X, Y, 0))[2]
        stated = world.cell.camera.base_from_camera(world.robot.base_from_flange())
        assert abs(table) > 0.0002
        assert world.pose_of(next(iter(world.pieces)))[2, 3] == pytest.approx(
            table + 0.0048, abs=0.00005
        )
        assert 0.0005 < np.linalg.norm((world.base_from_camera() - stated)[:3, 3]) < 0.006


def test_a_slow_touch_builds_an_upward_force_and_is_noted_once_each_time():
    with world_with() as world:
        hand = Hand(world, (X, Y, 0.0005))
        assert not world.external_torques().any()
        for touches in (1, 2):
            hand.move((0, 0, -0.001), speed=0.005)
            assert 20 < hand.force()[2] / 0.5 < 50  # N/mm
            assert len(world.touches) == touches
            hand.move((0, 0, 0.001), speed=0.02)
        assert 10 < world.touches[0].force < 25


@pytest.mark.parametrize(("depth", "speed"), [(0.0005, 0.02), (0.003, 0.005)])
def test_a_fast_or_a_hard_touch_is_a_collision(depth, speed):
    with world_with() as world, pytest.raises(Collision, match="a finger hit the table"):
        Hand(world, (X, Y, 0.001)).move((0, 0, -0.001 - depth), speed)


def test_the_taped_down_board_is_solid():
    with world_with(board=True) as world:
        Drivers(world)
        with pytest.raises(Collision, match="a finger hit the calibration board"):
            Hand(world, (*CELL.table.work_area.centre, 0.002)).move((0, 0, -0.003), 0.05)


def test_a_gripped_can_is_no_collision_and_its_weight_is_felt():
    can = {"shape": "cylinder", "extent": [0.05, 0.05, 0.06], "colour": "blue", "at": [X, Y]}
    with world_with(others=[can]) as world:
        hand = Hand(world, (X, Y, 0.03), 0.06)
        hand.jaws(0.0)
        hand.move((0, 0, 0.05), speed=0.3)
        hand.wait(0.1)
        assert height_of(world) == pytest.approx(0.08, abs=0.002)
        assert hand.force() == pytest.approx((0, 0, -0.81), abs=0.1)


@pytest.mark.parametrize(
    ("lift", "by", "victim"), [(0.035, (0, 0.165, 0), "bin 0"), (0.003, (0.05, 0, 0), "an object")]
)
def test_a_carried_piece_that_strikes_something_is_a_collision(lift, by, victim):
    with world_with(red("2x2", kind="duplo", lying="on_side"), red("1x1", (X + 0.04, Y))) as world:
        hand = Hand(world, (X, Y, 0.02), 0.032)
        hand.jaws(0.0)
        hand.move((0, 0, lift))
        with pytest.raises(Collision, match=f"the carried piece hit {victim}"):
            hand.move(by, speed=0.25)


def test_rubbing_a_neighbour_on_the_way_up_is_no_collision():
    with world_with(red(), red("2x2", (X + 0.0239, Y))) as world:
        hand = gripping(world, 0.016)
        hand.move((0.002, 0, 0.02))
        neighbour = world.bullet.getBasePositionAndOrientation(list(world.pieces)[1])[0]
        assert neighbour[0] > X + 0.0242


@pytest.mark.parametrize(
    ("between", "striker"), [([], "a finger"), ([red("2x2", (X - 0.02, Y))], "a pushed piece")]
)
def test_shoving_a_big_thing_is_a_collision(between, striker):
    slab = MUG | {"shape": "box", "extent": [0.08, 0.15, 0.02]}
    with world_with(*between, others=[slab]) as world, pytest.raises(Collision) as collision:
        Hand(world, (X + 0.01, Y, 0.001)).move((-0.035, 0, 0))
    assert f"{striker} hit a big object" in str(collision.value)


@pytest.mark.parametrize(
    ("position", "container", "on_work_area"),
    [
        ((0.55, 0.375, 0.009), 0, False),
        ((0.55, 0.311, 0.0548), None, False),  # on the rim
        ((0.55, 0.375, -0.5), None, False),  # fallen, and under the bin
        ((0.55, 0.225, 0.0048), None, True),
        ((0.73, 0.0, 0.0048), None, False),
    ],
)
def test_the_truth_says_where_a_piece_really_is(position, container, on_work_area):
    with world_with(red()) as world:
        world.bullet.resetBasePositionAndOrientation(*world.pieces, position, (0, 0, 0, 1))
        assert world.truth() == [{"size": "2x4", "colour": "red", "bin": container}]
        assert world.on_work_area() == [on_work_area]


@pytest.mark.parametrize(
    ("extent", "at"), [([1.0, 0.08, 0.03], [1.15, 0]), ([0.4, 0.7, 0.001], [0.57, 0])]
)
def test_a_thing_that_reaches_past_the_work_area_lies_still(extent, at):
    with world_with(
        others=[{"shape": "box", "extent": extent, "colour": "tan", "at": at}]
    ) as world:
        Hand(world, (X, Y, 0.1)).wait(0.3)
        position = world.bullet.getBasePositionAndOrientation(*world.pieces)[0]
        assert position == pytest.approx((*at, extent[2] / 2), abs=0.0001)


@pytest.mark.parametrize(("at", "said"), [([0.55, 0.285], "bin 0"), ([0.1, 0], "the arm's base")])
def test_a_thing_in_the_place_of_the_furniture_is_refused(at, said):
    with pytest.raises(BadInput, match=f"overlaps {said}"):
        world_with(others=[MUG | {"at": at}])
