from dataclasses import replace

import pytest
from cells import brick

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.sorting.bin_assignment import BinAssigner
from lego_sorter.sorting.groups import GroupingRequest, Item

PAPER = [brick("green"), brick("green", (2, 2)), brick("red", (2, 2))] * 3


def items(objects, placed=None):
    return [Item(id, each, (placed or {}).get(id)) for id, each in enumerate(objects)]


def group(assigner, *request, **keys):
    return assigner.group(GroupingRequest(*request, **keys))


@pytest.fixture
def assigner():
    return BinAssigner(GroupingSettings(), [""] * 3)


def test_before_any_look_a_recluster_only_stores_its_settings(assigner):
    assert "stored" in assigner.recluster(n_clusters=2, by="Color")
    assert list(group(assigner, "a", items(PAPER)).bins.values()) == [0, 0, 1] * 3


def test_zero_and_empty_keep_the_current_settings(assigner):
    assigner.recluster(n_clusters=2, exponent=3)
    assigner.recluster(n_clusters=0, by="", method="", weighting="", exponent=0.0)
    assert assigner.answer.settings == GroupingSettings(n_clusters=2, exponent=3)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"n_clusters": 4}, "1 to 3"),
        ({"n_clusters": -1}, "1 to 3"),
        ({"n_clusters": 2, "by": "shape"}, "'colour', 'size', 'both' or 'kind'"),
        ({"method": "best"}, "'robust' or 'published'"),
        ({"method": "robust", "weighting": "cv"}, "published"),
        ({"exponent": -1.0}, "exponent"),
        ({"exponent": float("nan")}, "exponent"),
    ],
)
def test_a_bad_request_names_the_choices_and_changes_nothing(assigner, changes, said):
    before = group(assigner, "a", items(PAPER))
    with pytest.raises(BadInput, match=said):
        assigner.recluster(**changes)
    assert assigner.answer is before


def test_cv_implies_published_and_robust_leaves_it_again(assigner):
    assigner.recluster(weighting="cv")
    assert assigner.answer.settings.method == "published"
    assigner.recluster(method="robust")
    assert assigner.answer.settings.weighting == "gap_ratio"


def test_groups_take_the_bins_of_their_placed_bricks_and_strays_are_counted(assigner):
    group(assigner, "a", items(PAPER, placed={0: 2, 3: 2, 1: 0, 2: 1}))
    message = assigner.recluster(by="colour")
    assert list(assigner.answer.bins.values()) == [2, 2, 1] * 3
    assert "1 placed object now in another group's bin" in message


def test_a_recluster_holds_for_the_picks_that_follow(assigner):
    placed = {0: 0, 1: 1}
    group(assigner, "a", items(PAPER, placed))
    assigner.recluster(n_clusters=1)
    assert len(set(group(assigner, "a", items(PAPER, placed | {2: 0})).bins.values())) == 1


def test_a_batch_of_one_class_goes_where_its_like_are(assigner):
    first = group(assigner, "a", items(PAPER)).bins
    later = group(assigner, "a", items(PAPER + [brick("red", (2, 2))] * 4, first))
    assert later.bins == first | dict.fromkeys(range(9, 13), first[2])
    assert not later.notes


def test_a_new_class_takes_an_empty_bin_then_its_nearest_groups_and_says_so(assigner):
    objects = [brick("green"), brick("red"), brick("blue"), brick("blue"), brick("green", (3, 2))]
    answer = group(assigner, "a", items(objects, {0: 0, 1: 2}))
    assert list(answer.bins.values()) == [0, 2, 1, 1, 0]
    assert "takes the empty bin 1" in answer.notes[0]
    assert "nearest group in bin 0" in answer.notes[1]


def test_emptied_bins_lose_their_meaning(assigner):
    group(assigner, "a", items([brick("red")], {0: 2}))
    assert group(assigner, "b", items([brick("red")])).bins == {0: 0}


def test_d_impact_reports_an_outlier_and_still_gives_it_a_bin():
    objects = items([*PAPER, brick("yellow", (8, 2))])
    assert not group(BinAssigner(GroupingSettings(), [""] * 3), "a", objects).outliers
    answer = group(BinAssigner(GroupingSettings(d_impact=True), [""] * 3), "a", objects)
    assert answer.outliers == (9,)
    assert answer.bins[9] in range(3)


def test_with_no_free_bin_a_newcomer_joins_its_own_colour_before_its_own_size(assigner):
    objects = [brick("red", (1, 1)), brick("green", (8, 2)), brick("blue", (2, 2))]
    first = group(assigner, "a", items(objects, {0: 0, 1: 1, 2: 2}))
    later = group(assigner, "a", items([*objects, brick("red", (8, 2))], first.bins))
    assert later.bins[3] == first.bins[0]


def test_a_highlight_on_a_newcomer_takes_no_bin_from_its_own_kind(assigner):
    small, big = brick("red", (2, 1)), brick("red", (3, 2))
    shades = [(small, (103, 1, 16)), (big, (103, 1, 16)), (big, (124, 26, 38))]
    objects = [brick("blue"), *(replace(each, rgb=rgb) for each, rgb in shades)]
    placed = group(assigner, "a", items(objects[:2])).bins
    bins = group(assigner, "a", items(objects, placed)).bins
    assert bins[2] == bins[3] not in placed.values()


def test_a_kind_that_was_taken_for_another_goes_on_in_an_empty_bin(assigner):
    plate = replace(brick("red"), height=0.0032)
    objects = [brick("red")] * 3 + [plate] * 6 + [brick("green")]
    answer = group(assigner, "a", items(objects, {0: 0, 1: 0, 3: 0, 9: 1}))
    assert list(answer.bins.values()) == [0, 0, 0, 0, 2, 2, 2, 2, 2, 1]


def test_a_mismeasured_object_sends_no_plate_to_the_bricks_of_its_outline():
    assigner = BinAssigner(GroupingSettings(), [""] * 2)
    pieces = [brick("red", (2, 2)), brick("red", (2, 2), height=0.0035)] * 3
    bins = group(assigner, "a", items(pieces)).bins
    later = items([*pieces, brick("blue", (7, 3))], placed={0: bins[0]})
    assert list(group(assigner, "a", later).bins.values())[:6] == [bins[0], 1 - bins[0]] * 3


def test_a_kind_that_was_taken_for_another_gets_the_bin_that_has_come_free():
    assigner = BinAssigner(GroupingSettings(), [""] * 2)
    reds, small = [brick("red")] * 3, [brick("red", (2, 2))] * 3
    first = group(assigner, "a", items([*reds, *small, *[brick("blue", (6, 1))] * 3])).bins
    assert first[0] == first[3]
    bins = group(assigner, "a", items([*reds, *small], placed={0: first[0]})).bins
    assert list(bins.values()) == [first[0]] * 3 + [1 - first[0]] * 3
