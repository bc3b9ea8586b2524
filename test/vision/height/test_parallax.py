"""Heights from two rendered views, whose stated poses and lens are in error."""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
import pytest

from lego_sorter.cell.geometry import apply
from lego_sorter.cell.survey import BY_RULER, SURVEYED
from lego_sorter.motion.kinematics import Kinematics
from lego_sorter.motion.look_pose import look_pose
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.rendering.camera import SimulatedCamera
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sim.scenes.scene import Scene
from lego_sorter.vision import masks
from lego_sorter.vision.camera.orthophoto import Orthophoto
from lego_sorter.vision.camera.plane import TablePlane
from lego_sorter.vision.height.parallax import Parallax

BRICKS = [
    {"size": "2x4", "colour": "red"},
    {"size": "2x4", "colour": "black"},
    {"size": "2x2", "colour": "grey"},
    {"size": "2x4", "colour": "blue", "kind": "plate"},
    {"size": "2x3", "colour": "white", "lying": "upside_down"},
    {"size": "2x2", "colour": "yellow", "kind": "duplo"},
]
TALL = [
    {"shape": "cylinder", "colour": "grey", "extent": (0.06, 0.06, 0.1), "at": (0.55, 0.02)},
    {"shape": "box", "colour": "white", "extent": (0.04, 0.03, 0.06), "at": (0.58, -0.09)},
    {"shape": "box", "colour": "red", "extent": (0.04, 0.04, 0.2), "at": (0.52, 0.15)},
]


@dataclass
class Look:
    orthophoto: Orthophoto
    planes: list[TablePlane]
    silhouettes: list[np.ndarray]
    heights: list[float]

    @property
    def foreground(self):
        return np.any(self.silhouettes, axis=0)

    def parallax(self, accuracy=BY_RULER):
        return Parallax(self.orthophoto, *self.planes, self.foreground, accuracy)

    def measured(self, parallax):
        return [parallax.height_of(np.s_[0:, 0:], each) for each in self.silhouettes]


@cache
def look(table, tall=False):
    pieces = {"others": TALL} if tall else {"bricks": BRICKS}
    scene = Scene.model_validate({"table": table, "camera": "colour", "errors": "poor", **pieces})
    cell = simulated_cell(scene)
    kinematics, joints = Kinematics(cell), look_pose(cell)
    tool = kinematics.base_from_tool(joints)
    tool[:3, 3] += 0.06 * cell.camera.base_from_camera(kinematics.base_from_flange(joints))[:3, 0]
    with World(cell, scene, seed=1) as world:
        camera, planes = SimulatedCamera(world), []
        for pose in (kinematics.solve(tool), joints):
            world.robot.put_arm(pose)
            stated = cell.camera.base_from_camera(kinematics.base_from_flange(pose))
            frame = replace(camera.capture(), base_from_camera=stated)
            planes.insert(0, TablePlane(frame, cell.table.height))
        clear = np.ones(frame.image.shape[:2], bool)
        orthophoto = Orthophoto.of(planes[0], cell.table.work_area, clear)
        placed = list(world.pieces.values())
        silhouettes = [silhouette_of(each, world, planes[0], orthophoto) for each in placed]
    return Look(orthophoto, planes, silhouettes, [each.piece.extent[2] for each in placed])


def silhouette_of(placed, world, plane, orthophoto):
    base, (length, _, height) = placed.corners, placed.piece.extent
    if placed.piece.label == "cylinder":
        angles = np.linspace(0, 2 * np.pi, 32)
        base = np.column_stack([np.cos(angles), np.sin(angles)]) * length / 2 + placed.position
    table = world.base_from_table[2, 3]
    points = np.vstack([np.insert(base, 2, table + z, axis=1) for z in (0, height)])
    seen = apply(np.linalg.inv(world.base_from_camera()), points)
    pixels = plane.frame.lens.project(seen * (world.focal_scale, world.focal_scale, 1))
    outline = cv2.convexHull(np.float32(orthophoto.to_pixels(plane.to_table(pixels))))
    return masks.rasterised(orthophoto.image.shape, outline[:, 0])


def with_images(original, change):
    """The look, with `change(image, plane)` in place of each image."""
    planes = [
        replace(each, frame=replace(each.frame, image=change(each.frame.image, each)))
        for each in original.planes
    ]
    orthophoto = replace(original.orthophoto, image=original.orthophoto.rectified(planes[0]))
    return replace(original, orthophoto=orthophoto, planes=planes)


@pytest.mark.parametrize("table", ["grey", "wood", "marked"])
def test_pieces_are_measured_and_bounded_with_their_studs(table):
    seen = look(table)
    for height, truth in zip(seen.measured(seen.parallax()), seen.heights, strict=True):
        assert height.value == pytest.approx(truth, abs=0.0025)
        assert truth + 0.0017 <= height.upper <= truth + 0.015


def test_a_change_of_exposure_changes_no_height():
    seen = look("grey")
    dimmed = with_images(
        seen, lambda image, plane: np.uint8(image * (0.85 if plane is seen.planes[1] else 1))
    )
    values = [height.value for height in dimmed.measured(dimmed.parallax())]
    assert values == pytest.approx(seen.heights, abs=0.0025)


def test_tall_plain_things_are_bounded_and_one_that_leaves_the_view_is_not_guessed():
    seen = look("grey", tall=True)
    for height, truth in zip(seen.measured(seen.parallax()), seen.heights, strict=True):
        if truth == 0.2:
            assert height is None
        else:
            assert truth <= height.upper <= 1.5 * truth


def test_without_texture_the_bound_widens_by_the_cells_accuracy():
    seen = look("grey")
    nothing_bare = np.ones_like(seen.foreground)
    loose, tight = (
        Parallax(seen.orthophoto, *seen.planes, nothing_bare, each) for each in (BY_RULER, SURVEYED)
    )
    assert seen.parallax().registered
    assert not loose.registered
    rows = zip(seen.measured(loose), seen.measured(tight), seen.heights, strict=True)
    rows = [row for row in rows if row[0]]
    assert rows
    for wide, narrow, truth in rows:
        assert wide.upper > max(narrow.upper + 0.005, truth)


def test_bare_table_has_no_height():
    seen = look("wood")
    patch = np.zeros_like(seen.foreground)
    free = masks.distance_to(seen.foreground)[200:-200, 200:-200]
    row, column = np.add(np.unravel_index(free.argmax(), free.shape), 200)
    patch[row - 16 : row + 16, column - 32 : column + 32] = True
    assert seen.parallax().height_of(np.s_[0:, 0:], patch) is None


def test_raised_touches_bricks_that_the_foreground_missed_but_no_mark_or_shadow():
    seen = look("marked")
    raised = Parallax(seen.orthophoto, *seen.planes, np.zeros_like(seen.foreground)).raised()
    bricks = [each for each, z in zip(seen.silhouettes, seen.heights, strict=True) if z > 0.009]
    assert all(raised[each].any() for each in bricks)
    elsewhere = raised & ~masks.dilated(seen.foreground, 12)
    assert np.count_nonzero(elsewhere[100:-100]) < 50  # the bins stand beyond these rows


def test_two_views_from_one_place_are_refused():
    seen = look("grey")
    with pytest.raises(ValueError, match="move the camera sideways"):
        Parallax(seen.orthophoto, seen.planes[0], seen.planes[0], seen.foreground)
