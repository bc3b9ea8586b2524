from dataclasses import replace

import pytest
from cells import brick, cell_with, map_of

from lego_sorter.cell.geometry import rectangle
from lego_sorter.cell.height_map import BARE, UNKNOWN
from lego_sorter.motion.look_pose import look_pose
from lego_sorter.motion.routes import RoutePlanner
from lego_sorter.state.tracker import Tracker
from lego_sorter.task.pick_selection import PickSelector
from lego_sorter.task.table_model import TableModel
from lego_sorter.vision.masks import rasterised

CELL = cell_with()


def lying(x, y):
    outline = rectangle((x, y), (0.0318, 0.0158), 0)
    return brick("red", at=(x, y), footprint=outline, height=0.0096, max_height=0.013)


def seen(objects, height_map):
    tracker = Tracker(3)
    tracks = tracker.update(objects, height_map=height_map)
    for each in tracks:
        each.bin = 0
    planner = RoutePlanner(CELL)
    return tracks, TableModel(CELL, planner, tracker, height_map, tracks), planner


@pytest.mark.parametrize("shrouded", [False, True])
def test_no_finger_lands_where_a_pick_may_have_shifted_what_its_object_hid(shrouded):
    # The last two touch, so that the table is a heap.
    objects = [lying(0.57, 0), lying(0.57, 0.03), lying(0.57, -0.15), lying(0.57, -0.1659)]
    height_map = map_of(objects, CELL)
    if shrouded:
        beside = height_map.to_cells(rectangle((0.57, 0.0125), (0.03, 0.01), 0))
        patch = rasterised(height_map.state.shape, beside) & (height_map.state == BARE)
        height_map.state[patch], height_map.owner[patch] = UNKNOWN, 0
    (first, second, *others), table, planner = seen(objects, height_map)
    for each in others:
        each.bin = None
    pick = PickSelector(CELL, planner, table).next_pick(look_pose(CELL)[None], taken=first)
    assert (pick is not None and pick.target is second and pick.grasp.yaw == 0) != shrouded


def test_what_waits_for_evidence_is_pushed_only_if_it_touches_another():
    objects = [lying(0.57, 0.1), lying(0.57, -0.15), lying(0.57, -0.1659)]
    tracks, table, planner = seen(objects, map_of(objects, CELL))
    for each in tracks:
        each.premature = True
    assert PickSelector(CELL, planner, table).in_need_of_a_stroke() == tracks[1:]


@pytest.mark.parametrize(("height", "is_free"), [(0.0096, True), (0.0128, False)])
def test_nothing_is_lifted_from_beside_a_higher_piece_which_may_overhang_it(height, is_free):
    neighbour = replace(lying(0.57 + 0.0335, 0), height=height, max_height=height + 0.004)
    objects = [lying(0.57, 0), neighbour]
    (_, staying), table, planner = seen(objects, map_of(objects, CELL))
    staying.bin = None
    assert bool(PickSelector(CELL, planner, table).next_pick(look_pose(CELL)[None])) == is_free
