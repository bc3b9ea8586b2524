from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
import shapely
from cells import brick, cell_with, map_of

from lego_sorter.cell.geometry import rectangle
from lego_sorter.motion.grasps import Shape, grasp_options
from lego_sorter.motion.margins import SideMargins, least_tip_height
from lego_sorter.motion.occupancy import Occupancy
from lego_sorter.motion.outlines import holds_on
from lego_sorter.motion.rakes import Effort, rake_options
from lego_sorter.motion.routes import RoutePlanner
from lego_sorter.state.tracker import Tracker
from lego_sorter.task.stroke_selection import StrokeHistory, StrokeSelector
from lego_sorter.task.table_model import TableModel

CELL = cell_with()
SIDES = SideMargins(CELL)


def lump(at, side, height):
    return brick("red", at=at, footprint=rectangle(at, (side, side), 0.3), max_height=height)


def rakes(objects, movable=(0,), **keys):
    return rake_options(Occupancy.of(map_of(objects, CELL), movable), movable, CELL, SIDES, **keys)


@pytest.mark.parametrize("seed", range(6))
def test_a_rake_lands_on_bare_table_meets_the_pile_and_keeps_it_inside(seed):
    at = CELL.table.work_area.centre + np.random.default_rng(seed).uniform(-1, 1, 2) * (0.06, 0.15)
    pile = lump(tuple(at), 0.08, 0.02)
    outline, found = shapely.Polygon(pile.footprint), rakes([pile])
    assert found
    for rake in found:
        assert outline.distance(shapely.Point(rake.start)) > CELL.tool.finger[1] + SIDES.widest
        assert outline.distance(shapely.LineString([rake.start, rake.start + rake.stroke])) < 0.018
        assert CELL.table.work_area.depth_of(rake.start + rake.stroke) > 0.03
        assert rake.height == pytest.approx(least_tip_height(CELL, at), abs=3e-4)


def test_no_rake_runs_towards_an_obstacle_or_repeats_a_futile_one():
    objects = [lump((0.57, 0), 0.08, 0.02), lump((0.57, 0.11), 0.06, 0.03)]
    found = rakes(objects)
    assert found
    assert not any(
        shapely.Polygon(objects[1].footprint).intersects(shapely.Polygon(r.swept)) for r in found
    )
    assert not any(each.is_like(found[0]) for each in rakes(objects, futile=found[:1]))


def test_the_flat_rim_of_a_high_pile_is_peeled_with_the_narrow_side_of_the_body_to_its_peak():
    rim, peak = lump((0.57, 0), 0.16, 0.016), lump((0.57, 0), 0.04, 0.05)
    found = rakes([rim, peak], movable=(0, 1))
    assert found
    for rake in found:
        lane = shapely.LineString([rake.start, rake.start + rake.stroke])
        assert (rake.broadside, rake.rise) == (True, 0)
        assert shapely.Polygon(rim.footprint).distance(lane) < CELL.tool.finger[0] / 2
        assert shapely.Polygon(peak.footprint).distance(lane) > CELL.tool.body[0] / 2


@pytest.mark.parametrize("height", [0.027, 0.05])
def test_in_a_deep_pile_the_fingers_only_ever_climb_and_the_body_stays_above_it(height):
    pile = lump((0.57, 0), 0.08, height)
    outline, found = shapely.Polygon(pile.footprint), rakes([pile], effort=Effort.SKIM)
    assert found
    for effort in (Effort.CLEAN, Effort.ANY):
        lanes = [
            shapely.LineString([r.start, r.start + r.stroke]) for r in rakes([pile], effort=effort)
        ]
        assert not any(outline.intersects(lane) for lane in lanes)
    for rake in found:
        way = rake.offsets + np.append(rake.start, rake.height)
        steps = np.diff(way, axis=0)
        gaps = shapely.distance(outline, shapely.points(way[:, :2]))
        slopes = steps[:, 2] / np.hypot(*steps[:, :2].T)
        assert (gaps == 0).any()
        assert slopes[gaps[:-1] < CELL.tool.finger[0] / 2] == pytest.approx(Effort.SKIM.climb)
        assert (way[gaps < CELL.tool.body[0] / 2, 2] + CELL.tool.finger[2] > height).all()


def test_climbing_strokes_keep_to_the_heading_of_the_last():
    pile = [lump((0.57, 0), 0.08, 0.03)]
    for heading in np.array([(0, 1.0), (0, -1.0)]):
        best = rakes(pile, effort=Effort.SKIM, heading=heading)[0]
        assert best.stroke @ heading > 0.7 * np.hypot(*best.stroke)


def test_no_stroke_shoves_a_heap_at_the_edge_outwards():
    heap = [lump((0.655, 0), 0.06, 0.03)]
    found = rakes(heap, effort=Effort.SKIM)
    assert found
    assert all(rake.stroke[0] < 0.001 for rake in found)


def test_an_l_is_held_across_its_long_leg_near_its_centre_of_mass():
    key = np.array([(0, 0), (80, 0), (80, 28), (75, 28), (75, 5), (0, 5)]) / 1000
    best = holds_on(key, 0.25, 0.022, 0.004)[0]
    assert (best.width, np.sin(best.yaw)) == pytest.approx((0.005, 0), abs=1e-4)
    assert best.position == pytest.approx((0.0484, 0.0025), abs=0.001)
    assert best.extent[1] == pytest.approx(0.051, abs=0.001)


def test_a_thin_key_is_not_gripped_by_its_far_ends_where_the_tips_would_pass_over_it():
    key = np.array([(0, 0), (70, 0), (70, 25), (66, 25), (66, 4), (0, 4)]) / 1000 + (0.535, 0)

    def widest(height):
        shape = Shape((0.57, 0.0125), 0, 0.07, 0.025, height, height + 0.004, key)
        return max(grasp.width for grasp in grasp_options(shape, CELL, SIDES))

    assert widest(0.004) < 0.03 < widest(0.02)


def test_a_key_is_not_held_by_its_short_leg_alone_where_it_would_hang():
    key = np.array([(0, 0), (70, 0), (70, 25), (66, 25), (66, 4), (0, 4)]) / 1000
    along = [hold.width for hold in holds_on(key, 0, 0.022, 0.002) if abs(hold.yaw % np.pi) < 0.1]
    assert max(along) < 0.005


def test_a_screw_is_gripped_low_however_high_its_head_stands():
    outline = [(0, 3), (40, 3), (40, 0), (48, 0), (48, 13), (40, 13), (40, 10), (0, 10)]
    screw = np.array(outline) / 1000 + np.array([0.55, 0])
    shape = Shape((0.574, 0.006), 0, 0.048, 0.013, 0.013, 0.02, screw)
    assert grasp_options(shape, CELL, SIDES)[0].height < 0.002


def test_as_a_last_resort_a_pile_that_reaches_the_edges_is_skimmed():
    cell = cell_with(table={"work_area": {"centre": [0.57, 0], "size": [0.13, 0.13]}})
    pile = Occupancy.of(map_of([lump((0.57, 0), 0.09, 0.04)], cell), [0])
    assert not rake_options(pile, [0], cell, SIDES, effort=Effort.SKIM)
    assert rake_options(pile, [0], cell, SIDES, effort=Effort.SPILL)


def test_a_pile_is_not_skimmed_again_after_a_look_whose_skims_changed_nothing():
    peak, rim = lump((0.57, 0), 0.09, 0.03), lump((0.553, 0.053), 0.016, 0.012)
    pile = [replace(each, clump=True) for each in (peak, rim)]
    height_map, planner, history = map_of(pile, CELL), RoutePlanner(CELL), StrokeHistory()

    def climbs():
        tracker = Tracker(3)
        tracks = tracker.update(pile)
        table = TableModel(CELL, planner, tracker, height_map, tracks)
        offers = StrokeSelector(CELL, SIDES, table, tracks, history).strokes()
        target, stroke = next(chain.from_iterable(offers))
        table.expect_stroke(target, stroke)
        history.note(table, height_map)
        return stroke.is_rake and stroke.rise > 0

    assert [climbs(), climbs()] == [True, False]


def test_a_thin_peak_that_bars_every_skim_can_still_be_toppled():
    pile = [lump((0.57, 0), 0.1, 0.022), lump((0.57, 0), 0.014, 0.046)]
    assert not rakes(pile, movable=(0, 1), effort=Effort.SKIM)
    found = rakes(pile, movable=(0, 1), effort=Effort.TOPPLE)
    assert found
    assert all(rake.rise > 0 for rake in found)
