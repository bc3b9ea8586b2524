import numpy as np
from cells import cell_with

from lego_sorter.cell.geometry import Box, rectangle
from lego_sorter.motion.drops import drop_poses
from lego_sorter.motion.grasps import Shape, fits_jaws, grasp_options, outline_points, spare_room
from lego_sorter.motion.pushes import push_options

CELL = cell_with()
BRICK = Shape((0.55, 0.0), 0.0, 0.032, 0.016)


def outline(x, y, length=0.032, width=0.016):
    return outline_points(rectangle((x, y), (length, width), 0))


def free_grasps(*neighbours):
    return [
        grasp
        for grasp in grasp_options(BRICK, CELL)
        if all(spare_room(grasp, each, CELL) >= 0 for each in neighbours)
    ]


def test_a_lone_brick_is_gripped_across_its_width_at_its_middle():
    best = free_grasps()[0]
    assert (best.width, tuple(best.position)) == (0.016, BRICK.position)


def test_a_brick_with_a_neighbour_along_its_side_is_gripped_by_its_ends():
    assert {grasp.width for grasp in free_grasps(outline(0.55, 0.016))} == {0.032}


def test_a_brick_that_is_hemmed_in_has_no_grasp():
    assert not free_grasps(outline(0.55, 0.016), outline(0.582, 0))


def test_what_is_wider_than_the_jaws_both_ways_does_not_fit():
    assert fits_jaws(Shape((0, 0), 0, 0.12, 0.07), CELL)
    assert not fits_jaws(Shape((0, 0), 0, 0.12, 0.079), CELL)


def test_drops_are_spread_over_the_bin_and_stay_inside_it():
    carried = grasp_options(BRICK, CELL)[0].carried
    spots = np.array([drop_poses(CELL, 0, carried, count)[0, :2, 3] for count in range(20)])
    assert np.ptp(spots, axis=0).min() > 0.04
    assert CELL.bins[0].depth_of(spots).min() > 0.016
    assert not len(drop_poses(CELL, 0, Box("", np.eye(4), np.array([0.15, 0.05, 0.01])), 0))


def test_a_push_lands_clear_of_everything_and_never_shoves_over_the_edge():
    heap = Shape((0.55, 0.2), 0.0, 0.064, 0.016)
    own, other = outline(0.55, 0.2, 0.064), outline(0.52, 0.17)
    pushes = push_options(heap, own, [other], CELL)
    assert pushes
    for push in pushes:
        assert np.linalg.norm(np.vstack([own, other]) - push.start, axis=1).min() > 0.006
        assert push.stroke[1] < 0.3 * np.linalg.norm(push.stroke)


def test_a_brick_near_the_edge_is_pushed_inwards_rather_than_along_it():
    brick = Shape((0.55, 0.188), np.pi / 2, 0.032, 0.016)
    best = push_options(brick, outline(0.55, 0.188, 0.016, 0.032), [], CELL)[0]
    assert best.stroke[1] < -0.2 * np.linalg.norm(best.stroke)
