from dataclasses import replace

import numpy as np
import pytest
from cells import cell_with

from lego_sorter.cell.geometry import transform
from lego_sorter.cell.height_map import BARE, UNKNOWN, HeightMap
from lego_sorter.cell.lens import Frame, Lens
from lego_sorter.vision.annotate import (
    BIN_COLOURS,
    NO_BIN,
    OBSTACLE,
    UNSEEN,
    annotate,
    annotate_view,
    bin_colour,
)
from lego_sorter.vision.detection import Detection, View


def square(left, top):
    outline = np.array([[0, 0], [60, 0], [60, 60], [0, 60]]) + np.array([left, top])
    return Detection((0, 0, 0), (0, 0, 0), 60, 60, outline=outline)


def test_each_outline_has_its_bins_colour_and_the_original_is_left_alone():
    image = np.full((720, 1280, 3), 90, np.uint8)
    objects = [square(100, 100), square(300, 100), square(500, 100)]
    picture = annotate(image, objects, [1, None, len(BIN_COLOURS)])
    drawn = [tuple(picture[130, left]) for left in (100, 300, 500)]
    assert drawn == [BIN_COLOURS[1], NO_BIN, BIN_COLOURS[0]]
    assert (image == 90).all()


def test_a_label_stays_inside_the_picture():
    image = np.full((720, 1280, 3), 90, np.uint8)

    def tagged(item):
        picture = annotate(image, [item], [0], ["a label wider than its object"])
        return (picture == BIN_COLOURS[0]).all(axis=2).sum()

    assert tagged(square(2, 2)) > 0.9 * tagged(square(600, 300))


def test_an_obstacle_is_hatched_and_a_piece_is_not():
    image = np.full((720, 1280, 3), 90, np.uint8)
    picture = annotate(image, [replace(square(100, 100), obstacle=True), square(300, 100)])
    hatched = (picture == OBSTACLE).all(axis=2)
    assert hatched[110:150, 110:150].mean() > 0.25
    assert not hatched[:, 250:].any()


def test_what_is_unknown_is_hatched_only_inside_the_work_area():
    cell = cell_with(table={"work_area": {"centre": (0.5, 0), "size": (0.2, 0.2)}})
    lens = Lens(640, 640, np.array([[500.0, 0, 320], [0, 500, 320], [0, 0, 1]]))
    above = transform((0.5, 0, 0.5), np.diag([1.0, -1, -1]))
    frame = Frame(np.full((640, 640, 3), 90, np.uint8), lens, above)
    state = np.full((200, 200), BARE, np.uint8)
    state[:, 100:] = UNKNOWN  # from the area's middle to 0.1 m past its edge
    grid = HeightMap(np.array([[0.002, 0, 0.3], [0, 0.002, -0.2]]), state, state, state)
    picture = annotate_view(frame, View((), height_map=grid), cell)
    hatched = (picture == UNSEEN).all(axis=2)
    assert hatched[230:410, 330:410].mean() > 0.25
    assert not hatched[:, :315].any()
    assert not hatched[:, 425:].any()


def test_each_bins_label_is_at_the_edge_that_it_lies_beyond_and_none_hides_another():
    bins = [
        {"centre": [0.5, y], "size": [0.1, 0.1], "height": 0.05, "name": "grün <b>"}
        for y in (0.4, 0.55, -0.4)
    ]
    lens = Lens(640, 480, np.array([[900.0, 0, 320], [0, 900, 240], [0, 0, 1]]))
    above = transform((0.5, 0, 0.5), np.diag([1.0, -1, -1]))
    frame = Frame(np.full((480, 640, 3), 90, np.uint8), lens, above)
    picture = annotate_view(frame, View(()), cell_with(bins=bins))
    rows = [np.nonzero((picture == bin_colour(index)).all(axis=2))[0] for index in range(3)]
    assert max(rows[0].max(), rows[1].max()) < 60 < 420 < rows[2].min()
    assert len(rows[0]) == pytest.approx(len(rows[1]), rel=0.1)
