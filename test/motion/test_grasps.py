from dataclasses import replace

import numpy as np
import pytest
from cells import brick, cell_with, map_of

from lego_sorter.cell.geometry import rectangle
from lego_sorter.cell.height_map import UNKNOWN
from lego_sorter.motion.grasps import Shape, fits_jaws, grasp_options, spare_room
from lego_sorter.motion.margins import SideMargins, least_tip_height, table_error, thinnest
from lego_sorter.motion.occupancy import Occupancy
from lego_sorter.motion.pushes import push_options

CELL, BY_RULER = cell_with(), cell_with(survey=None)
SIDES = SideMargins(CELL)
BRICK = Shape((0.55, 0.0), 0.0, 0.032, 0.016, 0.0096, 0.0136)


def block(x, y, length=0.032, width=0.016, top=0.0136):
    return brick("red", footprint=rectangle((x, y), (length, width), 0), max_height=top)


def free_grasps(*neighbours, height_map=None):
    others = Occupancy.of(height_map or map_of(neighbours, CELL), range(len(neighbours)))
    options = grasp_options(BRICK, CELL, SIDES)
    return [grasp for grasp in options if spare_room(grasp, others, CELL).min() >= 0]


def pushes(shape, *blocks, movable=(0, 1)):
    return push_options(shape, 0, Occupancy.of(map_of(blocks, CELL), movable), CELL, SIDES)


def test_margins_grow_with_the_stated_errors_and_away_from_below_the_lens():
    assert thinnest(CELL) < 0.0032 < thinnest(BY_RULER) < 0.0078
    middle, corner = CELL.table.work_area.centre, CELL.table.work_area.corners[0]
    assert SIDES.along(middle, [0]) < SIDES.along(corner, [0]) < SideMargins(BY_RULER).widest
    # 0.7 mm, 0.15° at 420 mm, and 1 mm for the outline.
    assert SIDES.along(middle, [0]) == pytest.approx(0.0028, abs=1e-4)
    assert least_tip_height(BY_RULER, corner) > 0.0015 + np.radians(0.2) * (0.13 + 0.22)


def test_the_fingers_go_no_lower_than_the_object_needs():
    plate = replace(BRICK, height=0.0032, max_height=0.0072)
    duplo = replace(BRICK, height=0.0192, max_height=0.024)
    low, middle, high = (grasp_options(s, CELL, SIDES)[0].height for s in (plate, BRICK, duplo))
    assert table_error(CELL, BRICK.position) < low < middle < high
    assert grasp_options(duplo, CELL, SIDES, deep=True)[0].height == low


def test_a_long_plate_is_not_gripped_by_its_ends_where_the_tips_have_risen():
    long = replace(BRICK, length=0.048)
    plate = replace(long, height=0.0032, max_height=0.0072)
    assert {grasp.width for grasp in grasp_options(plate, CELL, SIDES)} == {0.016}
    assert {grasp.width for grasp in grasp_options(long, CELL, SIDES)} == {0.016, 0.048}


def test_a_tall_object_is_gripped_with_the_body_above_it_or_not_at_all():
    can = Shape((0.55, 0), 0, 0.05, 0.05, 0.06, 0.064)
    assert grasp_options(can, CELL, SIDES)[0].height + CELL.tool.finger[2] > 0.064
    assert not grasp_options(replace(can, height=0.15, max_height=0.154), CELL, SIDES)


def test_a_lone_brick_is_gripped_across_its_width_at_its_middle():
    best = free_grasps()[0]
    assert (best.width, tuple(best.position)) == (0.016, BRICK.position)


def test_a_brick_with_a_neighbour_along_its_side_is_gripped_by_its_ends():
    assert {grasp.width for grasp in free_grasps(block(0.55, 0.02))} == {0.032}


def test_a_brick_that_is_hemmed_in_has_no_grasp():
    assert not free_grasps(block(0.55, 0.016), block(0.582, 0))


def test_the_fingers_do_not_land_on_what_is_unknown():
    height_map = map_of([], CELL)
    height_map.state[height_map.state.shape[0] // 2 + 5 :] = UNKNOWN
    assert not free_grasps(height_map=height_map)


def test_the_jaws_close_over_the_strip_that_an_object_hides_but_land_past_it():
    duplo = Shape((0.55, 0.16), 0, 0.08, 0.019, 0.032, 0.036)
    strip = block(0.55, 0.176, 0.08, 0.013, top=0.025)
    height_map = map_of([strip], CELL)
    height_map.state[height_map.owner == 0] = UNKNOWN
    unknown = Occupancy.of(height_map, ())
    own = unknown.claimed_by(0, SIDES.hidden_by(rectangle(duplo.position, (0.08, 0.019), 0), 0.036))
    options = grasp_options(duplo, CELL, SIDES, wide=True)
    free = [[g for g in options if spare_room(g, o, CELL, 0).min() >= 0] for o in (unknown, own)]
    assert not free[0]
    assert min(grasp.opening for grasp in free[1]) > 0.019 + 2 * 0.013


def test_a_tall_neighbour_is_kept_from_the_grippers_body():
    assert 0.016 in {grasp.width for grasp in free_grasps(block(0.55, 0.07))}
    assert {grasp.width for grasp in free_grasps(block(0.55, 0.07, top=0.1))} == {0.032}


def test_what_is_wider_than_the_jaws_both_ways_does_not_fit():
    assert fits_jaws(replace(BRICK, length=0.12, width=0.07), CELL, SIDES)
    assert not fits_jaws(replace(BRICK, length=0.12, width=0.082), CELL, SIDES)


def test_a_push_lands_clear_of_everything_and_never_shoves_over_the_edge():
    heap = replace(BRICK, position=(0.55, 0.2), length=0.064)
    blocks = block(0.55, 0.2, 0.064), block(0.52, 0.17)
    points = Occupancy.of(map_of(blocks, CELL), ()).points
    found = pushes(heap, *blocks)
    assert found
    for push in found:
        assert np.linalg.norm(points - push.start, axis=1).min() > 0.009
        assert push.stroke[1] < 0.3 * np.linalg.norm(push.stroke)


def test_nothing_is_pushed_into_an_obstacle():
    blocks = block(0.55, 0), block(0.55, 0.035, 0.2)
    towards = [
        max(push.stroke[1] / np.linalg.norm(push.stroke) for push in found)
        for found in (pushes(BRICK, *blocks), pushes(BRICK, *blocks, movable=[0]))
    ]
    assert towards[0] > 0.9
    assert towards[1] < 0.5


def test_a_brick_near_the_edge_is_pushed_inwards_rather_than_along_it():
    upright = replace(BRICK, position=(0.55, 0.188), yaw=np.pi / 2)
    best = pushes(upright, block(0.55, 0.188, 0.016, 0.032))[0]
    assert best.stroke[1] < -0.2 * np.linalg.norm(best.stroke)


@pytest.mark.parametrize(("owner", "free"), [(0, True), (None, False)])
def test_the_fingers_roots_may_close_around_a_high_strip_only_if_it_is_the_targets(owner, free):
    strip = Occupancy.of(map_of([block(0.55, 0.012, width=0.008, top=0.025)], CELL), [0])
    options = grasp_options(BRICK, CELL, SIDES, deep=True, wide=True)
    across = [grasp for grasp in options if grasp.yaw == 0]
    assert any(spare_room(grasp, strip, CELL, owner).min() >= 0 for grasp in across) == free


@pytest.mark.parametrize("top", np.arange(0.038, 0.047, 0.001))
def test_the_tips_never_graze_the_lower_studs_of_a_duplo_on_its_side(top):
    duplo = Shape((0.55, 0.0), 0.0, 0.064, 0.022, 0.031, top)
    grasp = next(each for each in grasp_options(duplo, CELL, SIDES) if each.width == duplo.width)
    tips = grasp.height - CELL.touch_height(duplo.position) + CELL.gripper.rise_at(duplo.width)
    assert abs(tips - 0.0125) > 0.0015


def test_a_big_piece_is_never_pushed_into_its_neighbour():
    duplo = Shape((0.57, -0.04), 0.0, 0.064, 0.064, 0.019, 0.025)
    blocks = [block(0.57, y, 0.064, 0.064, 0.025) for y in (-0.04, 0.04)]
    occupancy = Occupancy.of(map_of(blocks, CELL), (0, 1))
    options = push_options(duplo, 0, occupancy, CELL, SIDES, whole=True)
    assert options
    assert all(push.stroke[1] < 0.016 for push in options)


@pytest.mark.parametrize("height", np.linspace(0.013, 0.018, 6))
def test_the_tips_do_not_graze_the_studs_of_a_brick_on_its_side(height):
    cell = cell_with()
    shape = Shape((0.57, 0.0), 0.0, 0.0318, 0.0105, height, height + 0.004)
    grasp = grasp_options(shape, cell, SideMargins(cell))[0]
    assert abs(grasp.height + cell.gripper.rise_at(grasp.width) - 0.0063) > 0.0015
