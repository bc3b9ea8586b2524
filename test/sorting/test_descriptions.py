import numpy as np
import pytest

from lego_sorter.sim.scenes.pieces import COLOURS
from lego_sorter.sorting.descriptions import describe, name_object
from lego_sorter.sorting.explanation import deciding_features
from lego_sorter.vision.detection import Detection


def brick(colour, length=0.0318, light=1.0, table=(153, 153, 153)):
    rgb, beside = (
        tuple(np.minimum(np.multiply(each, light), 255).astype(int).tolist())
        for each in (list(COLOURS[colour].to_bytes(3, "big")), table)
    )
    return Detection(rgb, beside, length, 0.0158)


def test_a_group_of_one_kind_gets_its_colour_size_and_count():
    group = [brick("green", length) for length in (0.0314, 0.0318, 0.0327)]
    assert describe(group) == "green, 32 × 16 mm, 3 objects"
    assert describe(group[1:2]) == "green, 32 × 16 mm, 1 object"
    assert describe([]) == "no objects"


def test_a_mixed_group_is_not_described_by_its_average():
    two = [brick("blue"), brick("red", 0.0158), brick("red", 0.0158)]
    assert describe(two) == "red and blue, 16 × 16 and 32 × 16 mm, 3 objects"
    many = [*two, brick("lime", 0.0638), brick("white")]
    assert describe(many) == "4 colours, 16 × 16 to 64 × 16 mm, 5 objects"


def test_pixels_are_not_converted():
    item = Detection((180, 0, 0), (150, 150, 150), 96.2, 47.4)
    assert name_object(item, "px") == "red 96 × 47 px"


@pytest.mark.parametrize("light", [1, 0.55, (1.1, 1, 0.9), (0.7, 0.75, 0.85)])
def test_every_brick_colour_gets_its_name_in_any_ordinary_light(light):
    names = [name_object(brick(colour, light=light)) for colour in COLOURS]
    assert names == [f"{colour} 32 × 16 mm" for colour in COLOURS]


@pytest.mark.parametrize("table", [(0, 0, 0), (44, 44, 48), (60, 130, 210), (186, 142, 96)])
def test_a_table_does_not_lend_its_colour(table):
    for colour in ("white", "black", "red", "green", "blue", "yellow"):
        assert name_object(brick(colour, table=table)) == f"{colour} 32 × 16 mm"


def test_deciding_features_come_heaviest_first_without_the_slight():
    words = deciding_features(("lightness", "green-red", "length"), (0.01, 0.39, 0.6))
    assert words == "length 60%, green-red 39%"
