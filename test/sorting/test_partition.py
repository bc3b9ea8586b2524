from dataclasses import replace

import numpy as np
import pytest

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.clustering import WeightedKMeans
from lego_sorter.sorting.features import ALIKE, raw_features, unlikeness
from lego_sorter.sorting.partition import partition
from lego_sorter.vision.detection import Detection

pytestmark = pytest.mark.filterwarnings("error")

RED, GREEN, BLUE, YELLOW = (180, 0, 0), (0, 133, 43), (30, 90, 168), (250, 200, 10)
WHITE, GREY, BLACK = (244, 244, 244), (150, 150, 150), (27, 42, 52)
ORANGE, DARK_RED = (214, 121, 35), (114, 0, 18)
PAPER = [(GREEN, 4, 2), (GREEN, 2, 2), (RED, 2, 2)]
ROBUST, PUBLISHED = GroupingSettings(), GroupingSettings(method="published")
EVERY_WAY = [
    GroupingSettings(method=method, by=by, d_impact=d_impact)
    for method in ("robust", "published")
    for by in ("colour", "size", "both")
    for d_impact in (False, True)
]


def brick(colour, long=4, short=2, light=1.0, glare=0, error=(0, 0), table=(153, 153, 153)):
    rgb, beside = (
        tuple(np.clip(np.add(each, glare) * light, 0, 255).round().astype(int).tolist())
        for each in (colour, table)
    )
    width, length = sorted(np.array([long, short]) * 0.008 - 0.0002 + error)
    return Detection(rgb, beside, length, width)


def measured(classes, counts=3, seed=0):
    """Bricks under a cast and a gradient, with 0.3 mm of error, and the class of each."""
    rng = np.random.default_rng(seed)
    cast = rng.uniform(0.5, 1) * rng.uniform(0.85, 1.15, 3)
    truth = tuple(np.repeat(range(len(classes)), counts).tolist())
    objects = [
        brick(*classes[index], cast * rng.uniform(0.85, 1.15), error=rng.normal(0, 0.0003, 2))
        for index in truth
    ]
    return objects, truth


SCENES = {
    "paper": (PAPER, 3),
    "only colour": ([(RED, 1, 1), (GREEN, 1, 1), (BLUE, 1, 1)], 3),
    "only size, small": ([(RED, 1, 1), (RED, 2, 1), (RED, 2, 2)], 3),
    "only size, big": ([(BLUE, 4, 2), (BLUE, 6, 2), (BLUE, 8, 2)], 3),
    "greys": ([(WHITE,), (GREY,), (BLACK,)], 3),
    "reds": ([(RED,), (ORANGE,), (DARK_RED,)], 3),
    "uneven": (PAPER, [25, 3, 1]),
    "eight": ([(c, n, 2) for c in (RED, GREEN, BLUE, YELLOW) for n in (3, 4)], 3),
}


@pytest.mark.parametrize("spare_bins", [0, 2])
@pytest.mark.parametrize("scene", SCENES)
def test_each_class_gets_one_group(scene, spare_bins):
    classes, counts = SCENES[scene]
    for seed in range(10):
        objects, truth = measured([(*each, 4, 2)[:3] for each in classes], counts, seed)
        assert partition(objects, ROBUST, len(classes) + spare_bins).labels == truth


@pytest.mark.parametrize("exponent", [1, 1000])
def test_four_classes_in_three_bins_fill_them_and_none_is_split(exponent):
    for seed in range(10):
        objects, truth = measured([*PAPER, (BLUE, 4, 2)], seed=seed)
        result = partition(objects, GroupingSettings(exponent=exponent), 3)
        assert len(set(zip(truth, result.labels, strict=True))) == 4
        assert set(result.labels) == {0, 1, 2}
        assert not result.doubtful


def test_two_thousand_objects_sort():
    objects, truth = measured(SCENES["eight"][0], 250)
    assert partition(objects, ROBUST, 8).labels == truth


def test_only_the_published_method_splits_alike_bricks_to_fill_the_bins():
    objects, _ = measured([(RED, 4, 2)], 9)
    assert set(partition(objects, ROBUST, 3).labels) == {0}
    published = partition(objects, PUBLISHED, 3)
    assert set(published.labels) == {0, 1, 2}
    assert published.doubtful


def test_a_width_that_rounds_either_way_is_no_gap():
    objects, truth = measured([(RED, 4, 4), (GREEN, 4, 4), (BLUE, 4, 4)], 4)
    objects = [replace(item, width=(0.032, 0.033)[i % 2]) for i, item in enumerate(objects)]
    assert partition(objects, GroupingSettings(exponent=9), 3).labels == truth


@pytest.mark.parametrize("per_metre", [1000, 2200])
def test_millimetres_and_pixels_sort_as_metres_do(per_metre):
    objects, truth = measured(SCENES["only size, small"][0])
    scaled = [replace(o, length=o.length * per_metre, width=o.width * per_metre) for o in objects]
    assert partition(scaled, ROBUST, 5).labels == truth


@pytest.mark.parametrize("light", [{"light": 0.4}, {"glare": 80}, {"light": 1.6}])
def test_shadow_glare_and_clipping_make_no_new_kind(light):
    objects = [brick(YELLOW), brick(YELLOW, **light), brick(GREEN), brick(GREEN, **light)]
    assert partition(objects, ROBUST, 4).labels == (0, 0, 1, 1)
    on_the_same_table = [replace(item, table_rgb=objects[0].table_rgb) for item in objects]
    assert partition(on_the_same_table, ROBUST, 4).labels != (0, 0, 1, 1)


def test_a_table_with_an_empty_channel_does_no_harm():
    tables = [(0, 120, 210), (6, 124, 205)]
    objects = [brick(colour, table=table) for colour in (RED, ORANGE) for table in tables]
    assert partition(objects, ROBUST, 4).labels == (0, 0, 1, 1)


@pytest.mark.parametrize("method", ["robust", "published"])
def test_by_chooses_the_features(method):
    objects = [brick(GREEN, 4), brick(GREEN, 2), brick(RED, 4), brick(RED, 2)]
    colour, size = (
        partition(objects, GroupingSettings(method=method, by=by), 2) for by in ("colour", "size")
    )
    assert (colour.labels, len(colour.features)) == ((0, 0, 1, 1), 3)
    assert (size.labels, size.features) == ((0, 1, 0, 1), ("length", "width"))


@pytest.mark.parametrize("weighting", ["gap_ratio", "cv", "uniform"])
def test_published_is_the_estimator_on_raw_features(weighting):
    objects, _ = measured([*PAPER, (BLUE, 3, 2)], seed=4)
    result = partition(objects, GroupingSettings(method="published", weighting=weighting), 6)
    model = WeightedKMeans(6, weighting=weighting, random_state=0)
    model.fit(raw_features(objects, "both"))
    assert len(set(zip(result.labels, model.labels_, strict=True))) == 6
    assert result.weights == pytest.approx(model.weights_)


def test_the_weights_point_at_what_differs():
    objects, _ = measured([(RED, 2, 2), (RED, 4, 2)])
    result = partition(objects, ROBUST, 2)
    assert sum(result.weights) == pytest.approx(1)
    assert dict(zip(result.features, result.weights, strict=True))["length"] > 0.95


@pytest.mark.parametrize("settings", EVERY_WAY)
def test_too_few_and_identical_objects(settings):
    one, other = brick(RED, 2), brick(BLUE, 4)
    for objects, labels in (([], ()), ([one], (0,)), ([one] * 5, (0,) * 5), ([one, other], (0, 1))):
        result = partition(objects, settings, 3)
        assert (result.labels, result.doubtful) == (labels, False)
        assert sum(result.weights) == pytest.approx(1)
    assert partition([one, other], settings, 1).labels == (0, 0)


def test_cv_of_a_channel_that_is_always_zero_is_refused():
    settings = GroupingSettings(method="published", weighting="cv")
    with pytest.raises(BadInput, match=r"^cv weights .* green is 0"):
        partition([brick(RED, 2), brick(DARK_RED, 4)], settings, 2)


@pytest.mark.parametrize("method", ["robust", "published"])
def test_d_impact_keeps_a_mismeasured_brick_from_taking_a_bin(method):
    objects, truth = measured([(GREEN, 4, 2), (GREEN, 3, 2), (RED, 3, 2)], 4)
    objects.append(brick(GREEN, 16, 8))
    assert partition(objects, GroupingSettings(method=method), 3).labels[:-1] != truth
    result = partition(objects, GroupingSettings(method=method, d_impact=True), 3)
    assert 12 in result.outliers
    assert result.labels[12] in (0, 1, 2)
    if method == "robust":
        assert (result.labels[:-1], result.outliers) == (truth, (12,))


CLEAR = [brick(*each) for each in PAPER for _ in range(3)]


@pytest.mark.parametrize(
    ("objects", "bins"),
    [
        pytest.param([brick(GREY), brick((105, 105, 105))] * 2, 2, id="barely apart"),
        pytest.param([brick(GREY), brick((117, 117, 117))] * 2, 2, id="barely together"),
        pytest.param([*CLEAR, brick(GREEN, 8)], 3, id="a stray"),
        pytest.param([*CLEAR, replace(CLEAR[0], clump=True)], 3, id="a clump"),
        pytest.param([*CLEAR, replace(CLEAR[0], whole=False)], 3, id="cut off"),
    ],
)
def test_a_close_call_is_doubtful(objects, bins):
    assert partition(objects, ROBUST, bins).doubtful
    assert not partition(objects, ROBUST, 1).doubtful


def test_clear_classes_are_not_doubtful_even_with_one_of_a_kind():
    assert not partition(CLEAR, ROBUST, 3).doubtful
    assert not partition([*CLEAR, brick(YELLOW)], ROBUST, 5).doubtful


def test_unlikeness_tells_classes_apart_and_ignores_the_company():
    first, truth = measured(PAPER, seed=1)
    apart = unlikeness(first, first[::-1], "both")[:, ::-1]
    assert np.array_equal(apart < ALIKE, np.equal.outer(truth, truth))
    assert unlikeness(first[:1], first[8:], "both")[0, 0] == pytest.approx(apart[0, 8])
    assert unlikeness(first, [], "size").shape == (9, 0)
    assert unlikeness([], [], "colour").shape == (0, 0)


def test_a_piece_in_shadow_takes_no_bin_that_a_class_needs():
    seen = [
        Detection((164, 99, 97), (111, 66, 66), 0.048, 0.016),
        Detection((255, 223, 219), (231, 139, 137), 0.047, 0.0136),
        Detection((254, 142, 97), (227, 137, 134), 0.048, 0.016),
        Detection((17, 16, 19), (89, 54, 53), 0.031, 0.007),
    ]
    assert partition(seen, GroupingSettings(), 4).labels == (0, 1, 2, 3)
    assert partition(seen, GroupingSettings(), 3).labels == (0, 0, 1, 2)
