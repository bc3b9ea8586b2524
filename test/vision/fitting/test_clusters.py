from dataclasses import replace

import cv2
import numpy as np
import pytest
from vision.frames import bare_under, looked

from lego_sorter.bench.measurement import Case, bricks, paired, shoot
from lego_sorter.vision.fitting import clusters
from lego_sorter.vision.table import measure_table


def laid_out(*pieces):
    listed = [
        {"size": size, "colour": colour, "at": (x, y), "yaw_deg": yaw}
        for size, colour, x, y, yaw in pieces
    ]
    return shoot(Case(listed, {"lighting": "even"}), 0)


def millimetres_outside(objects, point):
    footprints = (np.float32(item.footprint * 1000) for item in objects)
    point = tuple(np.multiply(point, 1000).tolist())
    return min(-cv2.pointPolygonTest(footprint, point, True) for footprint in footprints)


def worst_uncovered(objects, pieces):
    return max(millimetres_outside(objects, point) for piece in pieces for point in piece.corners)


def test_a_black_brick_against_another_is_not_taken_for_its_shadow():
    pieces = [
        {"size": "1x3", "colour": "lime", "at": (0.55, 0.05), "yaw_deg": 0},
        {"size": "1x4", "colour": "black", "at": (0.55, 0.058), "yaw_deg": 0},
    ]
    frame, cell, pieces = shoot(Case(pieces), 1000)
    objects = measure_table(frame, cell).objects
    assert len(paired([item for item in objects if not item.clump], pieces)) == len(objects) == 2


@pytest.mark.parametrize("seed", [1000, 1001])
def test_every_brick_of_a_black_and_white_heap_is_on_the_map(seed):
    heap = Case(bricks("1x1 1x2 2x6 2x3 1x4", "black,black,black,white,red", 4), {"gap": 0})
    assert bare_under(*looked(heap, seed)) == []


def test_what_no_fit_explains_is_a_clump_and_is_not_dropped(monkeypatch):
    frame, cell, pieces = laid_out(("2x4", "red", 0.55, 0.15, 20))
    monkeypatch.setattr(clusters, "footprints_in", lambda patch: [])
    monkeypatch.setattr(clusters, "faint_footprints", lambda patch, found: [])
    (item,) = measure_table(frame, cell).objects
    assert item.clump
    assert worst_uncovered([item], pieces) < 1


def test_a_brick_in_the_bay_of_a_clump_is_outside_its_footprint():
    frame, cell, pieces = laid_out(
        ("2x8", "red", 0.55, 0.0, 0),
        ("2x8", "red", 0.574, 0.04, 90),
        ("1x2", "blue", 0.55, 0.025, 0),
    )
    brick, clump = sorted(measure_table(frame, cell).objects, key=lambda item: item.length)
    assert (brick.clump, clump.clump) == (False, True)
    assert millimetres_outside([clump], brick.position) > 10
    assert worst_uncovered([brick, clump], pieces) < 1


def test_a_long_heap_whose_studs_do_not_show_is_still_a_heap():
    frame, cell, pieces = laid_out(
        *(("2x8", "black", 0.55, y, 90) for y in (-0.064, 0, 0.064)),
        ("2x4", "black", 0.574, 0.088, 0),
        ("2x4", "black", 0.526, -0.088, 0),
    )
    view = measure_table(replace(frame, image=cv2.medianBlur(frame.image, 7)), cell)
    assert view.hidden == ""
    assert worst_uncovered(view.objects, pieces) < 2


@pytest.mark.parametrize("seed", [1000, 1001])
def test_the_rim_of_an_upside_down_brick_is_on_the_map(seed):
    listed = [each | {"lying": "upside_down"} for each in bricks("1x4 2x4 2x2", "white,orange", 3)]
    assert bare_under(*looked(Case(listed, {"gap": 0}), seed)) == []


@pytest.mark.parametrize("seed", range(4))
def test_black_plates_are_no_shadows_though_most_others_have_one_beside_them(seed):
    rows = (-0.15, -0.08, 0.0, 0.08, 0.15)
    listed = [("2x4", "azure", y) for y in rows] + [("1x4", "black", y + 0.0122) for y in rows[1:4]]
    plates = [
        {"size": size, "colour": colour, "kind": "plate", "at": (0.55, y), "yaw_deg": 0}
        for size, colour, y in listed
    ]
    frame, cell, pieces = shoot(Case(plates), seed)
    assert worst_uncovered(measure_table(frame, cell).objects, pieces) < 3.5


@pytest.mark.parametrize("seed", [1000, 1001])
def test_white_bricks_that_lie_upside_down_are_measured_by_their_rims(seed):
    listed = [
        {"size": size, "colour": "white", "lying": "upside_down", "count": 3}
        for size in ("2x6", "2x2", "2x3")
    ]
    frame, cell, pieces = shoot(Case(listed), seed)
    objects = measure_table(frame, cell).objects
    assert not any(item.clump for item in objects)
    studs = sorted((round(item.length / 0.008), round(item.width / 0.008)) for item in objects)
    assert studs == [(2, 2)] * 3 + [(3, 2)] * 3 + [(6, 2)] * 3
    assert worst_uncovered(objects, pieces) < 1


def test_a_plate_that_touches_bricks_of_its_colour_keeps_its_own_height():
    listed = [
        {"size": "2x4", "colour": "red", "kind": "plate", "at": (0.55, 0.0), "yaw_deg": 0},
        {"size": "2x6", "colour": "red", "at": (0.575, 0.0297), "yaw_deg": 40},
    ]
    frame, cell, _ = shoot(Case(listed), 1000)
    plate, brick = sorted(measure_table(frame, cell).objects, key=lambda item: item.length)
    assert plate.height < 0.006 < 0.008 < brick.height
