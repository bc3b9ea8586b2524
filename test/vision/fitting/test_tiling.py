import cv2
import numpy as np
import pytest
from vision.frames import brick, laid_out, worst_errors

from lego_sorter.vision.table import measure_table


@pytest.mark.parametrize(
    "second",
    [
        brick("2x4", "blue", 0.55, 0.116),  # side against side
        brick("2x4", "dark red", 0.55, 0.116),
        brick("2x4", "red", 0.562, 0.116),  # its own colour, with the ends out of line
        brick("2x2", "red", 0.55, 0.1192, yaw=45),  # corner against side
    ],
)
def test_bricks_that_touch_are_measured_one_by_one(second):
    frame, cell, pieces = laid_out(brick("2x4", "red", 0.55, 0.1), second)
    objects = measure_table(frame, cell).objects
    assert (worst_errors(objects, pieces) < (1.2, 1.2, 1, 3)).all()
    assert not any(item.clump for item in objects)


def test_an_outline_that_two_layouts_could_give_is_a_clump_that_covers_both_bricks():
    frame, cell, pieces = laid_out(
        brick("2x4", "red", 0.55, 0.0), brick("2x4", "red", 0.558, 0.024, yaw=90)
    )
    (item,) = measure_table(frame, cell).objects
    assert item.clump
    corners = np.vstack([piece.corners for piece in pieces]) * 1000
    footprint = np.float32(item.footprint * 1000)
    assert min(cv2.pointPolygonTest(footprint, corner, True) for corner in corners.tolist()) > -1
