"""The height that an outline allows, for upright things drawn in perspective."""

import cv2
import numpy as np
import pytest

from lego_sorter.cell.geometry import rectangle
from lego_sorter.cell.height_map import TALLEST
from lego_sorter.vision import masks
from lego_sorter.vision.height.outline import worst_height
from lego_sorter.vision.segmentation.perspective import Perspective

PITCH, ALTITUDE = 0.0005, 0.5
DISTANCES = (0, 0.02, 0.05, 0.1, 0.17, 0.25)  # from the nadir
YAWS = np.radians([0, 10, 45, 70, 90])


def allowed(base, height):
    points = np.vstack([base, base * ALTITUDE / (ALTITUDE - height)]) / PITCH
    corner = points.min(axis=0) - 3
    shape = np.ceil(points.max(axis=0) - corner + 3).astype(int)[::-1]
    silhouette = masks.rasterised(shape, cv2.convexHull(np.float32(points - corner))[:, 0])
    return worst_height(silhouette, Perspective(-corner, 1.02, 19.2), PITCH, ALTITUDE)


def everywhere(size, height, distances=DISTANCES):
    return [allowed(rectangle((x, 0), size, yaw), height) for x in distances for yaw in YAWS]


@pytest.mark.parametrize("studs", [(1, 1), (4, 1), (8, 1), (2, 2), (4, 2), (8, 2)])
def test_a_brick_stays_below_the_grippers_body(studs):
    heights = everywhere(np.multiply(studs, 0.008) - 0.0002, 0.0096)
    assert 0.0113 <= min(heights) <= max(heights) <= 0.033


@pytest.mark.parametrize("diameter, height", [(0.08, 0.095), (0.053, 0.15), (0.035, 0.2)])
def test_a_mug_or_a_can_is_covered_anywhere(diameter, height):
    angles = np.linspace(0, 2 * np.pi, 48)
    circle = np.column_stack([np.cos(angles), np.sin(angles)]) * diameter / 2
    for x in DISTANCES:
        assert height <= allowed(np.add(circle, (x, 0)), height) <= TALLEST


def test_a_stack_of_duplo_is_covered_anywhere():
    assert min(everywhere((0.0638, 0.0318), 0.096)) >= 0.096


def test_a_stack_of_bricks_is_covered_where_its_sides_show():
    assert min(everywhere((0.0318, 0.0158), 0.0768, distances=(0.17, 0.25))) >= 0.0768
