import numpy as np
import pytest
from cells import brick

from lego_sorter.sorting.linkage import kinds_of
from lego_sorter.state.evidence import contested, is_varied, premature

RED, BLUE, SMALL = brick("red"), brick("blue"), brick("red", (2, 2))


def waiting(objects, placed=(), bins=3):
    return premature(objects, kinds_of(objects, "both"), placed, bins).tolist()


def test_nothing_gets_a_bin_while_most_of_what_is_seen_is_the_first_of_its_kind():
    assert all(waiting([RED, RED, BLUE, SMALL]))
    assert not any(waiting([RED, RED, RED, BLUE, BLUE]))


def test_another_size_of_a_colour_must_be_seen_three_times_to_open_a_bin():
    assert waiting([SMALL, SMALL, RED], placed=[0]) == [True, True, False]
    assert not any(waiting([SMALL, SMALL, SMALL, RED], placed=[0]))


@pytest.mark.parametrize(
    ("binned", "other", "waits"),
    [
        (RED, brick("red", (3.35, 2)), True),
        (brick("red", (1.5, 1.4), height=0.015), SMALL, True),
        (RED, SMALL, False),
        (RED, BLUE, False),
    ],
)
def test_a_group_opens_no_bin_if_it_may_be_another_pose_of_one_that_has(binned, other, waits):
    closed = contested([binned] + [other] * 4, "both", np.array([0, 1, 1, 1, 1]), used={0})
    assert closed == ({1} if waits else set())


def test_a_pile_is_varied_once_far_more_kinds_than_bins_are_seen():
    many = [brick(colour, (studs, 2)) for colour in ("red", "blue", "green") for studs in (2, 6)]
    assert is_varied(many, "both", kinds_of(many, "both"), 3)
    assert not is_varied(many[:4], "both", kinds_of(many[:4], "both"), 3)
