from dataclasses import replace

import numpy as np
import pytest
from cells import brick, cell_with, map_of

from lego_sorter.cell.height_map import UNKNOWN
from lego_sorter.state.ambiguity import Shear
from lego_sorter.state.reasons import Plain
from lego_sorter.state.tracker import Tracker


def ids(tracker, *seen):
    return [each.id for each in tracker.update(seen)]


def test_ids_last_across_looks_whatever_the_order_and_though_one_has_moved():
    tracker = Tracker(3)
    first, second = brick("red", at=(0.5, 0)), brick("red", at=(0.55, 0))
    assert ids(tracker, first, second, brick("green", at=(0.6, 0))) == [0, 1, 2]
    moved = brick("red", at=(0.45, 0))
    assert ids(tracker, second, brick("blue", at=(0.6, 0.1)), moved) == [1, 3, 0]
    assert [each.id for each in tracker.in_state("gone")] == [2]


def test_a_heap_is_never_grouped_and_leaves_no_record_once_it_has_come_apart():
    tracker = Tracker(3)
    ids(tracker, brick("red", (6, 3), clump=True))
    assert not tracker.items()
    assert ids(tracker, brick("red", at=(0.54, 0)), brick("red", at=(0.58, 0))) == [1, 2]
    assert [each.id for each in tracker.objects] == [1, 2]


def test_an_odd_shape_that_pushes_move_but_never_change_is_one_object():
    tracker = Tracker(3)
    for push in range(3):
        assert not tracker.items()
        (odd,) = tracker.update([brick("red", (6, 3), at=(0.5 + 0.02 * push, 0), clump=True)])
        odd.just_pushed = True
    assert len(tracker.items()) == 1


def test_a_dropped_brick_is_not_mistaken_for_one_that_came_out_of_a_heap_or_was_added_later():
    tracker = Tracker(3)
    dropped, _ = tracker.update([brick("red", at=(0.5, -0.2)), brick("red", (6, 3), clump=True)])
    dropped.state = "lost"
    ids(tracker, brick("red", at=(0.54, 0)), brick("red", at=(0.58, 0)))
    ids(tracker, brick("red", at=(0.5, -0.2)))
    assert dropped.state == "lost"


def test_two_millimetres_of_noise_in_its_size_leave_an_object_its_id():
    tracker, small = Tracker(3), brick("red", (1, 1))
    assert ids(tracker, small) == ids(tracker, replace(small, length=0.0098, width=0.0098))


def test_bricks_that_merge_into_a_heap_have_not_vanished_but_one_far_from_it_has():
    tracker = Tracker(3)
    ids(tracker, *(brick("red", at=(0.55, y)) for y in (0, 0.03, 0.2)))
    tracker.objects[0].just_pushed = True
    ids(tracker, brick("red", (4, 4), at=(0.55, 0.04), clump=True))
    assert [(each.id, each.reason) for each in tracker.in_state("gone")] == [(2, Plain.VANISHED)]


def test_what_people_took_away_between_two_sorts_has_not_vanished():
    tracker = Tracker(3)
    ids(tracker, brick("red"))
    tracker.start_over()
    ids(tracker)
    assert not tracker.objects


def test_an_obstacle_is_never_grouped_nor_taken_for_a_heap():
    tracker = Tracker(3)
    (mug,) = tracker.update([brick("blue", (10, 10), obstacle=True, clump=True)])
    assert not (tracker.items() or mug.is_heap)


def test_a_brick_beside_which_a_faint_one_goes_missing_is_pushed_once_before_its_pick():
    tracker = Tracker(3)
    grey = replace(brick("green", at=(0.55, 0.04)), rgb=(120, 120, 120))
    pushed, _ = tracker.update([brick("red", at=(0.55, 0)), grey])
    for y, waits in ((0.02, True), (0.06, False)):
        pushed.just_pushed = True
        assert tracker.update([brick("red", at=(0.55, y))]) == [pushed]
        assert tracker.waits(pushed) == waits


def test_pushes_of_a_heap_are_no_proof_that_what_remains_of_it_is_one_object():
    tracker = Tracker(3)
    for push, studs in enumerate([(8, 4), (6, 4), (8, 3), (6, 4), (8, 3), (4, 2)]):
        (heap,) = tracker.update([brick("red", studs, at=(0.5 + 0.02 * push, 0), clump=True)])
        heap.just_pushed = True
    assert (heap.id, tracker.items()) == (0, [])


def test_in_a_heap_a_narrow_brick_with_room_for_an_unseen_one_beside_it_is_pushed_first():
    seen = [brick("red", (1, 1), at=(0.55, y)) for y in (0, 0.1, 0.2, 0.208)]
    height_map = map_of(seen, cell_with())
    x, y = height_map.to_cells(np.array([0.55, 0.009])).astype(int)
    patch = np.s_[y - 4 : y + 4, x - 4 : x + 4]
    height_map.state[patch], height_map.owner[patch] = UNKNOWN, 0
    tracker = Tracker(3)
    first, second, *_ = tracker.update(seen, height_map=height_map)
    assert (tracker.waits(first), tracker.waits(second)) == (True, False)


def test_while_a_heap_lies_there_a_kind_that_has_a_bin_opens_no_other():
    tracker = Tracker(3)
    reds = [brick("red", at=(0.5, y)) for y in (-0.15, -0.1, -0.05)]
    heap = brick("blue", (4, 3), at=(0.6, 0.1), clump=True)
    first = tracker.update([*reds, heap])[0]
    first.state, first.bin = "placed", 0
    second = tracker.update([*reds[1:], heap])[0]
    for second.bin, waits in ((0, False), (1, True)):
        assert tracker.waits(second) == waits


def test_by_kind_what_looks_like_a_neighbours_shadow_is_not_grouped():
    for y, grouped in ((0.012, 1), (0.04, 2)):
        tracker = Tracker(3)
        tracker.scrutiny.by = "kind"
        shade = replace(brick("red", (1, 1), at=(0.55, y)), rgb=(100, 100, 100))
        tracker.update([brick("blue"), shade])
        assert len(tracker.items()) == grouped


def test_by_kind_two_things_of_one_colour_that_nearly_touch_may_be_a_screw_and_its_head():
    for colour, grouped in (("blue", 0), ("red", 2)):
        tracker = Tracker(3)
        tracker.scrutiny.by = "kind"
        tracker.update([brick("blue"), brick(colour, (1, 1), at=(0.55, 0.016))])
        assert len(tracker.items()) == grouped


@pytest.mark.parametrize(
    ("studs", "fields", "test"),
    [
        ((4, 2), {}, None),
        ((4, 2.25), {}, Shear.OVER),
        ((4, 2), {"height": 0.0126}, Shear.OVER),
        ((4, 2), {"height": 0.005, "max_height": 0.018}, Shear.OVER),
    ],
)
def test_in_a_heap_what_may_be_two_pieces_on_each_other_gets_a_climbing_push(studs, fields, test):
    reds = [brick("red", at=(0.5, y)) for y in (-0.15, -0.1, -0.05)]
    heap = brick("blue", (8, 6), at=(0.6, 0.1), clump=True)
    odd, *_ = Tracker(3).update([brick("red", studs, (0.6, -0.1), **fields), *reds, heap])
    assert odd.next_test is test


@pytest.mark.parametrize(("used", "waits"), [({0}, True), ({0, 1}, False)])
def test_once_patience_runs_out_a_contested_group_may_open_only_the_last_bin(used, waits):
    tracker = Tracker(3)
    _, lone = tracker.update([brick("red", (9, 9), clump=True), brick("blue", at=(0.5, 0.15))])
    lone.bin, lone.contested, lone.premature = 2, True, False
    assert tracker.scrutiny.waits(lone, used)
    tracker.scrutiny.is_patient = False
    assert tracker.scrutiny.waits(lone, used) == waits
