"""Object tracking: every object since the bins were emptied keeps one id across looks."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Literal

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from lego_sorter.cell.geometry import Array
from lego_sorter.sorting.descriptions import name_object
from lego_sorter.sorting.features import ALIKE, unlikeness
from lego_sorter.sorting.groups import Item
from lego_sorter.state.ambiguity import gaps, suspects, touching
from lego_sorter.state.reasons import Plain, Reason
from lego_sorter.vision.detection import Detection

# seen: on the table. left: still there when a sort ended. lost: fell from the fingers and was not
# seen again. gone: vanished from the table before it was picked.
State = Literal["seen", "left", "held", "placed", "lost", "gone"]

SAME_PLACE = 0.004  # metres
SAME_SIZE = 0.0025  # two looks measure one object no more differently
NUDGE_REACH = 0.02  # what a pick shoves or turns over ends up no farther off
PUSH_REACH = 0.06  # a pushed heap ends up no farther off
# A shape that this many pushes have moved without changing it is one rigid object, not a heap.
RIGID_AFTER = 2


@dataclass(eq=False)
class Track:
    """One object over time: its latest detection, its state and its bin."""

    id: int
    measured: Detection
    state: State = "seen"
    bin: int | None = None  # where it was placed, else where its group goes
    reason: Reason | None = None  # why it is not in a bin
    stuck: Reason | None = None  # a reason that another look will not change
    unfit: Reason | None = None  # why no grasp or no bin could take it, wherever it lay
    released_over: Array | None = None  # x and y above its bin
    failed_picks: int = 0
    pushes: int = 0
    moves_as_one: int = 0
    given_up: bool = False  # lost, and not in the look that followed
    suspect: bool = False  # it may be two objects, or part of one: see ambiguity.py

    @property
    def name(self) -> str:
        return f"#{self.id} ({name_object(self.measured)})"

    @property
    def is_heap(self) -> bool:
        may_part = (self.measured.clump or self.suspect) and not self.measured.obstacle
        return may_part and self.moves_as_one < RIGID_AFTER

    @property
    def is_single(self) -> bool:
        """Whether its colour and size are those of one whole object."""
        return self.measured.whole and not (self.is_heap or self.measured.obstacle)


class Tracker:
    """The tracks of one epoch, which lasts until the bins are emptied."""

    def __init__(self) -> None:
        self.epoch = uuid.uuid4().hex
        self.objects: list[Track] = []
        self._ids = count()
        self._heaped = False  # whether this sort has seen objects that touch
        self._beyond: Sequence[Detection] = ()  # outside the work area, at the last look
        self._last_seen: list[Track] = []
        self._first_look = False  # of a sort: people may have cleared the table before it
        self.pushed = False  # since the last look

    def in_state(self, *states: State) -> list[Track]:
        return [each for each in self.objects if each.state in states]

    def items(self) -> list[Item]:
        """What the clusterer is to group: the whole, single objects that a bin could take."""
        return [
            Item(each.id, each.measured, each.bin if each.state == "placed" else None)
            for each in self.objects
            if each.is_single and not each.unfit and each.state != "gone"
        ]

    def assign(self, bins: dict[int, int]) -> None:
        """Take each unplaced object's bin from the clusterer's answer, which is by id."""
        for each in self.objects:
            if each.state != "placed":
                each.bin = bins.get(each.id)

    def start_over(self) -> None:
        """For a new sort: what earlier ones gave up on gets another chance, or is forgotten."""
        self.objects, self._heaped = self.in_state("seen", "left", "held", "placed"), False
        self._first_look = True
        for each in self.in_state("seen", "left"):
            each.state, each.reason, each.stuck = "seen", None, None
            each.failed_picks = each.pushes = 0

    def empty_bins(self) -> None:
        self.epoch = uuid.uuid4().hex
        self.objects = self.in_state("held")

    def update(
        self, seen: Sequence[Detection], beyond: Sequence[Detection] = (), hidden: bool = False
    ) -> list[Track]:
        """Associate a look's detections with the tracks. Returns the track of each, in order.

        `beyond` lie outside the work area, and with `hidden` part of it was not seen.
        """
        expected = [each for each in self.in_state("seen", "lost", "gone") if not each.given_up]
        matches = _match(expected, seen)
        # How far from each detection something may have lain that is now a part of it, or was.
        reach = PUSH_REACH if self.pushed else NUDGE_REACH
        reaches = [
            reach
            if index not in matches or now.clump or _has_changed(matches[index].measured, now)
            else 0.0
            for index, now in enumerate(seen)
        ]
        picked = [each.measured for each in self._last_seen if each.state == "placed"]
        for each in set(expected) - set(matches.values()):
            if each.state == "lost":
                each.given_up = True  # what turns up later was hidden, or added
            elif self._first_look:
                self.objects.remove(each)
            elif each.state == "seen" and self._is_beyond(each, beyond):
                each.state, each.reason = "gone", Plain.MOVED_OUT
            elif (
                each.reason is not Plain.MOVED_OUT
                and (gaps([each.measured], seen) <= reaches).any()
            ):
                self.objects.remove(each)  # measured anew, merged or parted: others stand for it
            elif each.suspect and (gaps([each.measured], picked) < SAME_PLACE).any():
                self.objects.remove(each)  # a part of its neighbour, or that one's shadow
            elif each.state == "seen":
                each.state = "gone"
                each.reason = Plain.NOT_SEEN_AGAIN if hidden else Plain.VANISHED
        self._beyond, self._first_look, self.pushed = beyond, False, False
        for index, measured in enumerate(seen):
            if index not in matches:
                matches[index] = Track(next(self._ids), measured)
                self.objects.append(matches[index])
            _refresh(matches[index], measured)
        records = [matches[index] for index in range(len(seen))]
        self._mark_suspects(records)
        self._last_seen = records
        return records

    def _is_beyond(self, each: Track, beyond: Sequence[Detection]) -> bool:
        """Whether its like has turned up outside the work area since the last look."""
        known = (gaps(beyond, self._beyond) == 0).any(axis=1)
        new = [other for other, old in zip(beyond, known, strict=True) if not old]
        return bool(new and (unlikeness([each.measured], new, "both") < ALIKE).any())

    def _mark_suspects(self, records: list[Track]) -> None:
        touches = dict(zip(records, touching([each.measured for each in records]), strict=True))
        self._heaped |= any(touches.values())
        plain = [each for each in records if each.is_single and not each.measured.clump]
        if self._heaped and plain:
            placed = [each.measured for each in self.in_state("placed")]
            found = suspects([each.measured for each in plain], [touches[o] for o in plain], placed)
            for each, suspect in zip(plain, found, strict=True):
                each.suspect = suspect


def _refresh(each: Track, measured: Detection) -> None:
    """Give a track its new detection, and count whether a push moved it as one rigid body."""
    before = each.measured
    moved = np.hypot(*np.subtract(measured.position, before.position)) > SAME_PLACE
    change = max(abs(measured.length - before.length), abs(measured.width - before.width))
    if change > SAME_SIZE:
        each.moves_as_one = 0
    elif moved and each.pushes:
        each.moves_as_one += 1
    each.measured, each.state, each.reason, each.suspect = measured, "seen", None, False


def _sizes(objects: Sequence[Detection]) -> Array:
    return np.array([(each.length, each.width) for each in objects])


def _has_changed(before: Detection, now: Detection) -> bool:
    moved = np.hypot(*np.subtract(now.position, before.position)) > SAME_PLACE
    return bool(moved or np.ptp(_sizes([before, now]), axis=0).max() > SAME_SIZE)


def _match(expected: list[Track], seen: Sequence[Detection]) -> dict[int, Track]:
    """The track for each index of `seen`: alike and nearest, or the heap that it has become."""
    if not expected or not seen:
        return {}
    before = [each.measured for each in expected]
    apart = cdist([each.position for each in seen], [each.position for each in before])
    clumps = np.array([[now.clump + then.clump for then in before] for now in seen], int)
    alike = unlikeness(seen, before, "both") < ALIKE
    resized = np.abs(_sizes(seen)[:, None] - _sizes(before)).max(axis=-1) > SAME_SIZE
    alike |= (apart < SAME_PLACE) & ~resized & (unlikeness(seen, before, "colour") < ALIKE)
    same = np.where(clumps == 2, apart < PUSH_REACH, alike & (clumps == 0))
    # What lies where a heap lay may have come out of it, so it does not stand for a dropped object.
    reach = [0 if each.is_single else each.measured.length / 2 + PUSH_REACH for each in expected]
    same &= ~np.outer((apart < reach).any(axis=1), [each.state == "lost" for each in expected])
    # The root keeps an object that has not moved with its own record, whatever the others did.
    pairs = zip(*linear_sum_assignment(np.where(same, np.sqrt(apart), 1e6)), strict=True)
    return {int(row): expected[column] for row, column in pairs if same[row, column]}
