import numpy as np

from lego_sorter.vision.annotate import BIN_COLOURS, NO_BIN, annotate
from lego_sorter.vision.detection import Detection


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
