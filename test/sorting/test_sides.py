from dataclasses import replace

import numpy as np
import pytest
from cells import brick

from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.sorting.descriptions import describe
from lego_sorter.sorting.partition import partition

# Length, width and height in millimetres, in each pose, as they are measured.
POSES = {
    "2x4": [(31.8, 15.8, 9.6), (31.8, 9.9, 15.8), (15.8, 9.9, 31.8)],
    "1x4": [(31.8, 7.8, 9.6), (31.8, 9.9, 7.8)],
    "2x4 plate": [(31.8, 15.8, 3.2), (31.8, 15.8, 4.9)],
    "1x2 duplo": [(31.8, 15.8, 19.2)],
}


def red(sides, **fields):
    length, width, height = np.divide(sides, 1000)
    return replace(brick("red"), length=length, width=width, height=height, **fields)


@pytest.mark.parametrize("seed", range(10))
def test_a_piece_is_one_kind_however_it_lies_and_a_plate_is_no_brick(seed):
    rng = np.random.default_rng(seed)
    pieces = [(kind, sides) for kind, poses in POSES.items() for sides in poses * 3]
    objects = [red(sides + rng.normal(0, (0.2, 0.2, 0.7))) for _, sides in pieces]
    labels = partition(objects, GroupingSettings(), 6).labels
    assert len({(kind, label) for (kind, _), label in zip(pieces, labels, strict=True)}) == 4
    assert len(set(labels)) == 4


def test_the_published_method_keeps_the_papers_five_features():
    objects = [red(POSES[kind][0]) for kind in ("2x4", "2x4 plate", "1x4")]
    grouping = partition(objects, GroupingSettings(method="published"), 3)
    assert (len(grouping.features), grouping.labels) == (5, (0, 0, 1))


def test_a_height_that_was_only_assumed_makes_no_kind():
    objects = [red(POSES["2x4 plate"][0])] * 3 + [red(POSES["2x4"][0], height_assumed=True)]
    assert partition(objects, GroupingSettings(), 2).labels == (0, 0, 0, 0)


def test_a_group_is_described_as_it_lies_flat():
    assert describe(list(map(red, POSES["2x4"]))) == "red, 32 × 16 × 10 mm, 3 objects"


def test_when_bins_are_short_a_slopes_poses_are_joined_before_two_pieces_are():
    slopes = [red(sides) for sides in [(23.6, 15.9, 7.8), (24.6, 11.5, 14), (25.3, 17, 4.5)] * 4]
    others = [red(sides) for sides in [(47.8, 7.8, 9.6), (31.8, 7.8, 9.6)] * 4]
    assert len(set(partition(slopes + others, GroupingSettings(), 8).labels[:12])) > 1
    assert partition(slopes + others, GroupingSettings(), 3).labels == (0,) * 12 + (1, 2) * 4
