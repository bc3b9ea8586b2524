from dataclasses import replace

import numpy as np
import pytest
from vision.frames import (
    RED,
    bare_under,
    brick,
    empty,
    laid_out,
    looked,
    painted,
    states_at,
    with_table,
    worst_errors,
)

from lego_sorter.bench.measurement import CASES, Case, bricks, shoot
from lego_sorter.cell.cell import MAX_OBJECTS
from lego_sorter.cell.height_map import BARE
from lego_sorter.vision.camera import faults
from lego_sorter.vision.table import measure_table


@pytest.mark.parametrize("camera", ["rgbd", "colour"])
@pytest.mark.parametrize("name", ["bricks", "plates", "duplo", "to-the-edge"])
def test_size_and_pose_are_within_a_millimetre_or_so_and_two_degrees(name, camera):
    view, pieces = looked(CASES[name], 0, camera)
    assert (worst_errors(view.objects, pieces) < (1.5, 1.5, 1, 2)).all()
    assert all(item.whole and not item.clump for item in view.objects)
    assert view.hidden == ""


@pytest.mark.parametrize("camera", ["rgbd", "colour"])
@pytest.mark.parametrize("kind", ["plate", "brick", "duplo"])
def test_heights_are_measured_and_the_bound_is_above_them(kind, camera):
    view, pieces = looked(Case(bricks("2x2 2x4 2x3", "red,blue,white", kind=kind)), 0, camera)
    true = pieces[0].piece.extent[2]
    assert [item.height for item in view.objects] == pytest.approx([true] * 3, abs=0.0025)
    assert all(true < item.max_height < true + 0.015 for item in view.objects)


@pytest.mark.parametrize("seed", range(3))
def test_a_plain_camera_knows_an_empty_white_table_from_a_covered_lens(seed):
    view, _ = looked(Case([], {"table": "white"}), seed, "colour")
    assert (view.objects, view.hidden) == ((), "")


def test_a_tilted_fixed_camera_with_a_cheap_lens_measures_within_two_millimetres():
    view, pieces = looked(CASES["fixed-distorted"])
    assert (worst_errors(view.objects, pieces) < 2).all()


def test_the_stated_height_counts_only_where_none_is_measured():
    frame, cell, pieces = laid_out(brick("2x4", "green", 0.57, 0.19, yaw=90))
    plain, flat = replace(frame, depth=None), with_table(cell, object_height=0.002)
    assert worst_errors(measure_table(plain, cell).objects, pieces)[0] < 0.5
    assert worst_errors(measure_table(plain, flat).objects, pieces)[0] > 3
    assert worst_errors(measure_table(frame, flat).objects, pieces)[0] < 1


@pytest.mark.parametrize("table", ["white", "grey", "dark", "wood", "marked"])
def test_white_grey_and_black_bricks_are_found_on_any_table(table):
    view, pieces = looked(Case(bricks("2x4 2x4 2x4", "white,grey,black"), {"table": table}), 1)
    assert (worst_errors(view.objects, pieces) < 2).all()


@pytest.mark.parametrize("seed", range(2))
def test_harsh_light_neither_hides_nor_invents_bricks(seed):
    view, pieces = looked(CASES["harsh"], seed)
    assert (worst_errors(view.objects, pieces) < 2.5).all()
    assert not view.blocked


@pytest.mark.parametrize("camera", ["rgbd", "colour"])
@pytest.mark.parametrize("seed", [2, 8])
def test_a_faint_piece_that_is_fitted_too_small_leaves_no_bare_cell_under_it(seed, camera):
    neutral = bricks("2x6 2x4 2x3 1x4", "grey,dark grey,black", 3)
    view, pieces = looked(Case(neutral, {"lighting": "harsh"}), seed, camera)
    assert bare_under(view, pieces) == []


@pytest.mark.parametrize("table", ["white", "grey", "dark", "wood", "marked"])
@pytest.mark.parametrize("lighting", ["ordinary", "harsh"])
def test_an_empty_table_has_no_objects(table, lighting):
    view, _ = looked(Case([], {"lighting": lighting, "table": table}))
    assert (view.objects, view.blocked) == ((), False)
    assert view.hidden == "" or (lighting == "harsh" and table in ("white", "dark"))


@pytest.mark.parametrize("camera", ["rgbd", "colour"])
def test_a_cloth_of_the_tables_colour_is_no_bare_table(camera):
    cloth = {"shape": "box", "extent": (0.7, 0.5, 0.001), "at": (0.6, 0), "colour": "grey"}
    view, _ = looked(Case([], {"others": [cloth]}), 0, camera)
    assert view.hidden
    assert states_at(view, [(0.57, 0)]) != BARE


def test_bricks_on_and_beside_the_edge_of_a_hard_shadow_keep_their_size():
    places = [(0.5, 0.0), (0.6, -0.014), (0.6, 0.014)]
    frame, cell, pieces = laid_out(*(brick("2x2", "red", *place) for place in places))
    light = np.interp(np.arange(frame.lens.width), (636, 644), (1, 0.4))[:, None]
    view = measure_table(replace(frame, image=np.uint8(frame.image * light)), cell)
    assert (worst_errors(view.objects, pieces) < (1, 1, 1, 2)).all()
    assert view.hidden == ""


def test_a_heap_longer_than_any_object_is_a_clump_and_hides_nothing():
    row = [brick("2x8", "red", 0.55, y, yaw=90) for y in (-0.064, 0, 0.064)]
    view = measure_table(*laid_out(*row, brick("2x4", "red", 0.574, 0.088))[:2])
    assert [(item.clump, item.length > 0.15) for item in view.objects] == [(True, True)]
    assert view.hidden == ""


def test_colours_are_those_of_the_lit_top_and_the_unshadowed_table():
    frame, cell, (piece,) = laid_out(brick("2x2", "orange", 0.66, -0.19, yaw=30))
    (item,) = measure_table(frame, cell).objects
    assert item.rgb == pytest.approx(piece.piece.rgb, abs=4)
    assert item.table_rgb == pytest.approx(np.median(frame.image, axis=(0, 1)), abs=3)


def test_the_footprint_is_the_base_and_the_outline_is_in_the_image():
    frame, cell, (piece,) = laid_out(brick("2x4", "blue", 0.5, 0.15, yaw=40))
    (item,) = measure_table(frame, cell).objects
    apart = np.linalg.norm(item.footprint[:, None] - piece.corners, axis=2)
    assert len(item.footprint) == 4
    assert apart.min(axis=0).max() < 0.0005
    x, y = np.int32(item.outline.mean(axis=0))
    assert frame.image[y, x, 2] > 2 * int(frame.image[y, x, 0])


def test_what_reaches_out_of_the_work_area_is_not_whole_and_what_is_outside_is_no_object():
    frame, cell, _ = laid_out(*(brick("4x4", "red", 0.57, y) for y in (0.0, 0.115, -0.125)))
    area = cell.table.work_area.model_copy(update={"size": (0.26, 0.2)})
    objects = measure_table(frame, with_table(cell, work_area=area)).objects
    assert {round(item.position[1], 1) + 0: item.whole for item in objects} == {0: True, 0.1: False}


def test_an_object_cut_by_the_edge_of_the_image_is_not_whole():
    pieces = [brick("2x4", "red", 0.57, 0.0), brick("2x4", "red", 0.57, 0.2, yaw=90)]
    view = measure_table(*shoot(Case(pieces, look_pose={"height": 0.29}), 0)[:2])
    assert [item.whole for item in sorted(view.objects, key=lambda o: o.position[1])] == [1, 0]
    assert "outside the image" in view.hidden


def test_too_many_objects_are_refused():
    frame, cell = empty()
    frame = replace(frame, depth=None)
    places = np.mgrid[0.46:0.69:0.02, -0.2:0.2:0.02].reshape(2, -1).T
    assert len(places) > MAX_OBJECTS
    with pytest.raises(faults.TooManyObjects, match=f"limit of {MAX_OBJECTS}"):
        measure_table(painted(frame, RED, *((place, (0.01, 0.01)) for place in places)), cell)


def test_a_round_object_is_no_clump():
    cap = {"shape": "cylinder", "extent": (0.03, 0.03, 0.0096), "colour": "yellow"}
    (item,) = measure_table(*laid_out(others=[cap])[:2]).objects
    assert not item.clump
    assert (item.length, item.width) == pytest.approx((0.03, 0.03), abs=0.001)
