"""What stands on the table is mapped with room to spare, and what reaches in blocks the arm."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
import shapely

from lego_sorter.cell.geometry import rectangle
from lego_sorter.cell.height_map import BARE
from lego_sorter.motion.look_pose import look_pose, side_poses
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.rendering.camera import SimulatedCamera
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sim.scenes.scene import Scene
from lego_sorter.sim.survey import simulated_empty_table
from lego_sorter.task.perception import measure
from lego_sorter.vision.camera.plane import TablePlane

CELL = simulated_cell(Scene())
X, Y = CELL.table.work_area.centre
SKIN = (215, 160, 130)
both_cameras = pytest.mark.parametrize("depth", [True, False], ids=["rgbd", "colour"])


@cache
def frames(extent=None, at=None, colour="red"):
    """The main view and the side view of one box, or of none."""
    boxes = [{"shape": "box", "extent": extent, "at": at, "yaw_deg": 0, "colour": colour}]
    scene = Scene.model_validate({"others": boxes if extent else [], "errors": "none"})
    with World(CELL, scene, 0) as world:
        camera, views = SimulatedCamera(world), []
        for joints in (look_pose(CELL), side_poses(CELL)[0]):
            world.robot.put_arm(joints)
            views.append(camera.capture())
    return views


@cache
def survey():
    return simulated_empty_table(CELL, Scene(errors="none"), 0)


def view_of(main, side, depth, surveyed=True):
    main, side = (main, None) if depth else (replace(main, depth=None), side)
    return measure(CELL, main, look_pose(CELL), 0.085, survey() if surveyed else None, side)


def in_the_air(outline, height):
    """Both views of a level, skin-coloured shape that touches nothing."""
    views = []
    for frame in frames():
        plane, mask = TablePlane(frame, 0), np.zeros(frame.depth.shape, np.uint8)
        cv2.fillPoly(mask, [np.int32(plane.to_pixels(outline, height))], 1)
        image = np.where(mask[..., None], np.uint8(SKIN), frame.image)
        nearer = np.float32(1 - height / plane.altitude)
        views.append(replace(frame, image=image, depth=np.where(mask, nearer, 1) * frame.depth))
    return views


def under(grid, values, at, size):
    """The values of the map's cells within a rectangle."""
    points = grid.to_table(np.dstack(np.indices(values.shape)[::-1]))
    outline = shapely.Polygon(rectangle(at, size, 0))
    return values[shapely.contains_xy(outline, points[..., 0], points[..., 1])]


@both_cameras
@pytest.mark.parametrize("colour", ["red", "grey"])
def test_a_box_whose_top_is_out_of_view_is_covered_tightly_and_blocks_nothing(depth, colour):
    at = (X + 0.11, Y + 0.08)
    view = view_of(*frames((0.06, 0.06, 0.17), at, colour), depth)
    grid = view.height_map
    assert not view.blocked
    assert [item.obstacle for item in view.objects] == [True]
    assert under(grid, grid.ceiling, at, (0.056, 0.056)).min() >= 0.17
    assert (under(grid, grid.state, (X + 0.05, Y + 0.06), (0.02, 0.06)) == BARE).all()


@both_cameras
@pytest.mark.parametrize("height", [0.02, 0.05])
def test_a_hand_that_lies_on_the_table_blocks(depth, height):
    assert view_of(*frames((0.3, 0.06, height), (X + 0.24, Y + 0.05), "tan"), depth).blocked


@both_cameras
def test_an_arm_in_the_air_blocks_though_its_flanks_point_at_the_nadir(depth):
    nadir = TablePlane(frames()[0], 0).nadir
    wedge = np.array([[0.06, -0.02], [0.06, 0.02], [0.18, 0.06], [0.18, -0.06]])
    assert view_of(*in_the_air(nadir + wedge, 0.1), depth).blocked


def test_an_overhang_that_shows_only_beyond_the_map_is_in_it():
    at, size = (X, Y + 0.17), (0.05, 0.016)
    grid = view_of(*in_the_air(rectangle(at, size, 0), 0.15), depth=True).height_map
    assert under(grid, grid.ceiling, at, (0.044, 0.01)).min() >= 0.15


@both_cameras
@pytest.mark.parametrize("surveyed", [True, False])
def test_a_sheet_is_an_obstacle_and_never_a_heap(depth, surveyed):
    view = view_of(*frames((0.12, 0.11, 0.001), (X, Y), "white"), depth, surveyed)
    assert [item.obstacle for item in view.objects] == [True]
