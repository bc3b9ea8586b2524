"""Object tracking: every object since the bins were emptied keeps one id across looks."""

import uuid
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lego_sorter.cell.height_map import HeightMap
from lego_sorter.sorting.features import ALIKE, unlikeness
from lego_sorter.sorting.groups import Item
from lego_sorter.sorting.illumination import WHITE, cast_of, recast
from lego_sorter.state.ambiguity import (
    BOTH_WAYS,
    FEW_BRICKS,
    displacement,
    gaps,
)
from lego_sorter.state.association import (
    NUDGE_REACH,
    PUSH_REACH,
    SAME_PLACE,
    SAME_SIZE,
    associate,
    has_changed,
    stands_for,
)
from lego_sorter.state.reasons import Plain
from lego_sorter.state.scrutiny import Scrutiny
from lego_sorter.state.track import State, Track
from lego_sorter.vision.detection import Appearance, Detection

MARK_AFTER = 2  # pushes in a row that changed nothing of a lone object


class Tracker:
    """The tracks of one epoch, which lasts until the bins are emptied."""

    def __init__(self, n_bins: int) -> None:
        self.epoch = uuid.uuid4().hex
        self.objects: list[Track] = []
        self.next_id = 0
        self.cast = WHITE  # of the light in the last look that showed anything
        self.scrutiny = Scrutiny(n_bins)
        self._beyond: Sequence[Detection] = ()  # outside the work area, at the last look
        self.last_seen: list[Track] = []
        self._first_look = False  # of a sort: people may have cleared the table before it

    def in_state(self, *states: State) -> list[Track]:
        return [each for each in self.objects if each.state in states]

    def items(self) -> list[Item]:
        """What the clusterer is to group: the whole, single objects that a bin could take."""
        return [
            Item(
                each.id,
                self.in_todays_light(each),
                each.bin if each.state == "placed" else None,
                each.assignment.bin if each.assignment else None,
            )
            for each in self.objects
            if each.is_single
            and not (each.unfit or each.is_kept or each.state == "gone" or each.awaits_evidence)
        ]

    def in_todays_light(self, each: Track) -> Detection:
        return recast(each.measured, each.cast, self.cast)

    def describe(self, described: dict[int, Appearance]) -> None:
        """Keep the model's vectors, which are by id, with the pictures that they were made of."""
        for each in self.objects:
            if each.id in described and (own := each.measured.appearance):
                now = replace(own, vector=described[each.id].vector, model=described[each.id].model)
                each.measured = replace(each.measured, appearance=now)

    def assign(self, bins: dict[int, int]) -> None:
        """Take each unplaced object's bin from the clusterer's answer, which is by id."""
        for each in self.objects:
            if each.state != "placed":
                each.bin = bins.get(each.id, each.bin if each.state == "held" else None)
        grouped = [each for each in self.in_state("seen", "placed") if each.bin is not None]
        self.scrutiny.grouped(grouped, list(map(self.in_todays_light, grouped)))

    def waits(self, each: Track) -> bool:
        """Whether an object's pick must wait for a push, or for what the heaps turn out to hold."""
        return self.scrutiny.waits(each, {other.bin for other in self.in_state("placed")})

    def stop_waiting(self) -> bool:
        """Let all that is grouped be picked with no more evidence. Returns whether any waited."""
        waiting = [each for each in self.in_state("seen") if self.waits(each) and not each.is_heap]
        for each in waiting:
            each.unhindered, each.reason = True, None
        return bool(waiting)

    def start_over(self) -> None:
        """For a new sort: what earlier ones gave up on gets another chance, or is forgotten."""
        self.objects = self.in_state("seen", "left", "held", "placed")
        self._first_look, self.scrutiny.heaped = True, False
        for each in self.in_state("seen", "left"):
            each.state, each.reason, each.stuck = "seen", None, None
            each.failed_picks = each.pushes = each.stays = 0
            each.unhindered = False

    def empty_bins(self) -> None:
        self.epoch = uuid.uuid4().hex
        self.objects = self.in_state("seen", "left", "held")

    def update(
        self,
        seen: Sequence[Detection],
        beyond: Sequence[Detection] = (),
        hidden: bool = False,
        height_map: HeightMap | None = None,
    ) -> list[Track]:
        """Associate a look's detections with the tracks. Returns the track of each, in order.

        `beyond` lie outside the work area, and with `hidden` part of it was not seen.
        """
        self.cast = cast_of(seen) if seen else self.cast
        expected = [each for each in self.in_state("seen", "lost", "gone") if not each.given_up]
        matches = associate(expected, seen)
        # How far from each detection something may have lain that is now a part of it, or was.
        reach = PUSH_REACH if any(each.just_pushed for each in expected) else NUDGE_REACH
        reaches = [
            reach
            if index not in matches or now.clump or has_changed(matches[index].measured, now)
            else 0.0
            for index, now in enumerate(seen)
        ]
        picked = [each.measured for each in self.last_seen if each.state == "placed"]
        hiding: list[int] = []
        pushes: dict[int, int] = {}  # that what a detection stands for has had
        for each in [each for each in expected if each not in matches.values()]:
            near = np.flatnonzero(gaps([each.measured], seen)[0] <= reaches).tolist()
            if each.state == "lost":
                each.given_up = True  # what turns up later was hidden, or added
            elif self._first_look:
                self.objects.remove(each)
            elif each.state == "seen" and self._is_beyond(each, beyond):
                each.state, each.reason = "gone", Plain.MOVED_OUT
            elif each.reason is not Plain.MOVED_OUT and (each.raked or near):
                self.objects.remove(each)  # measured anew, merged or parted: others stand for it
                pushes |= dict.fromkeys(near if each.just_pushed else (), each.turn)
                may_lurk = each.is_single and each.measured.is_faint and not each.raked
                if may_lurk and not any(stands_for(each, seen[k], matches.get(k)) for k in near):
                    hiding += near
            elif (each.is_heap or each.measured.is_like_shadow) and (
                gaps([each.measured], picked) < SAME_PLACE
            ).any():
                self.objects.remove(each)  # a part of its neighbour, or that one's shadow
            elif each.state == "seen":
                each.state = "gone"
                each.reason = Plain.NOT_SEEN_AGAIN if hidden else Plain.VANISHED
        self._beyond, self._first_look = beyond, False
        for index, measured in enumerate(seen):
            if index not in matches:
                matches[index] = Track(self.next_id, measured, earlier_pushes=pushes.get(index, 0))
                self.next_id += 1
                self.objects.append(matches[index])
            _refresh(matches[index], measured)
            matches[index].cast = self.cast
            matches[index].may_hide |= index in hiding
        records = [matches[index] for index in range(len(seen))]
        placed = self.in_state("placed")
        in_bins = list(map(self.in_todays_light, placed)), [each.bin for each in placed]
        self.scrutiny.looked(records, *in_bins, height_map)
        for each in expected:
            each.just_pushed = each.raked = False
        self.last_seen = records
        return records

    def _is_beyond(self, each: Track, beyond: Sequence[Detection]) -> bool:
        """Whether its like has turned up outside the work area since the last look."""
        known = (gaps(beyond, self._beyond) == 0).any(axis=1)
        new = [other for other, old in zip(beyond, known, strict=True) if not old]
        return bool(new and (unlikeness([each.measured], new, "both") < ALIKE).any())


def _refresh(each: Track, measured: Detection) -> None:
    """Give a track its new detection, and count what a push did to it."""
    before = each.measured
    moved = displacement(before, measured) > SAME_PLACE
    change = max(abs(measured.length - before.length), abs(measured.width - before.width))
    each.survived += each.just_pushed and moved
    if measured.area >= FEW_BRICKS:  # what is left of a heap may be a last pair
        each.survived = 0
    each.may_hide &= not (each.just_pushed or each.raked)
    if change > SAME_SIZE * (1 + measured.clump):
        each.moves_as_one = each.stays = 0
        each.failed_picks = min(each.failed_picks, 1)  # those were of something else
        if each.raked:  # a pile takes any number of strokes, while they change it
            each.pushes = 0
    elif each.just_pushed:
        each.moves_as_one += int(moved)
        each.stays = 0 if moved else each.stays + 1
    if change <= SAME_SIZE and before.appearance and not each.is_heap:  # described once
        measured = replace(measured, appearance=before.appearance)
    if each.stays >= MARK_AFTER and not measured.clump:
        each.stuck = Plain.UNMOVED
    each.measured, each.state, each.reason, each.premature = measured, "seen", None, False
    each.doubts = BOTH_WAYS if measured.clump and not measured.obstacle else ()
