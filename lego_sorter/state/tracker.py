"""Object tracking: every object since the bins were emptied keeps one id across looks."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.height_map import HeightMap
from lego_sorter.sorting.descriptions import name_object
from lego_sorter.sorting.features import ALIKE, unlikeness
from lego_sorter.sorting.groups import Item
from lego_sorter.sorting.illumination import WHITE, Cast, cast_of, recast
from lego_sorter.sorting.linkage import in_order, kinds_of
from lego_sorter.state.ambiguity import (
    BOTH_WAYS,
    FEW_BRICKS,
    Shear,
    displacement,
    gaps,
    recurring,
    seams,
    shrouded,
    suspects,
    touching,
    unmatched,
)
from lego_sorter.state.assignments import Assignment
from lego_sorter.state.evidence import is_varied, premature
from lego_sorter.state.reasons import Plain, Reason
from lego_sorter.vision.detection import Appearance, Detection

# seen: on the table. left: still there when a sort ended. lost: fell from the fingers and was not
# seen again. gone: vanished from the table before it was picked.
State = Literal["seen", "left", "held", "placed", "lost", "gone"]

SAME_PLACE = 0.004  # metres
SAME_SIZE = 0.0025  # two looks measure one object no more differently
NUDGE_REACH = 0.02  # what a pick shoves or turns over ends up no farther off
PUSH_REACH = 0.06  # a pushed heap ends up no farther off
# After so many misses an object is pushed: turned, it shows what its shadow had hidden.
MISSES_BEFORE_PUSH = 2
SHROUDED_PUSHES = 2  # after which an unseen patch beside an object is its shadow
PILE_AREA = 0.002  # m²
MARK_AFTER = 2  # pushes in a row that changed nothing of a lone object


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
    cast: Cast = WHITE  # of the light that it was last seen in
    assignment: Assignment | None = None  # the owner's, that it falls under
    released_over: Array | None = None  # x and y above its bin
    failed_picks: int = 0
    failed_yaw: float | None = None  # of the last grasp that failed
    pushes: int = 0
    just_pushed: bool = False  # since the last look
    raked: bool = False  # likewise, so that it may be anywhere, and any way up
    moves_as_one: int = 0  # pushes that have moved it, and left its shape
    survived: int = 0  # pushes after which it was still one small thing, of whatever shape
    stays: int = 0  # pushes in a row that changed nothing
    given_up: bool = False  # lost, and not in the look that followed
    # The pushes that it must come through whole, before it is grouped and before it is picked.
    doubts: tuple[Shear, ...] = ()
    tests: tuple[Shear, ...] = ()
    may_hide: bool = False  # a neighbour that is missing or too faint to see, until it is pushed
    unique: bool = False  # the only one of its kind, which may be a trick of the light
    premature: bool = False  # too little of a pile is seen to give it a bin
    unhindered: bool = False  # nothing more can be learnt, so it is picked as it is

    @property
    def name(self) -> str:
        return f"#{self.id} ({name_object(self.measured)})"

    @property
    def is_kept(self) -> bool:
        """Whether the owner wants it left on the table. What is in the jaws already goes on."""
        staying = self.assignment is not None and self.assignment.bin is None
        return staying and self.state in ("seen", "left")

    @property
    def is_assignable(self) -> bool:
        return self.is_single and not self.unfit and self.state not in ("lost", "gone")

    @property
    def why_it_stays(self) -> Reason | None:
        return self.unfit or (Plain.KEPT if self.is_kept else self.reason)

    @property
    def awaits_evidence(self) -> bool:
        return self.premature and self.state == "seen" and not (self.unhindered or self.assignment)

    @property
    def is_heap(self) -> bool:
        """Whether it is yet to prove one whole object."""
        is_proven = self.survived > len(self.doubts) + 1
        return self.moves_as_one < len(self.doubts) and not is_proven

    @property
    def next_test(self) -> Shear | None:
        """The push that is due before it can be picked."""
        if self.is_heap:
            return self.doubts[self.pushes % len(self.doubts)]
        due = self.tests[self.moves_as_one :] or (BOTH_WAYS[self.pushes % 2],) * self.may_hide
        return due[0] if due and not self.unhindered else None

    def count_failed_pick(self) -> None:
        self.failed_picks += 1
        self.may_hide |= self.failed_picks == MISSES_BEFORE_PUSH

    @property
    def is_single(self) -> bool:
        """Whether its colour and size are those of one whole object."""
        return self.measured.whole and not (self.is_heap or self.measured.obstacle)


class Tracker:
    """The tracks of one epoch, which lasts until the bins are emptied."""

    def __init__(self, n_bins: int) -> None:
        self._n_bins = n_bins
        self.epoch = uuid.uuid4().hex
        self.objects: list[Track] = []
        self.next_id = 0
        self.cast = WHITE  # of the light in the last look that showed anything
        self.by_kind = False  # then things may have any shape, and their colours say nothing
        self._heaped = False  # whether this sort has seen objects that touch
        self._has_heaps = False  # at the last look
        self._varied = False  # whether the heaps have far more kinds than there are bins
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
        waiting = [each for each in grouped if each.state == "seen"]
        if self.by_kind or not waiting:
            return
        alike = unlikeness(_measured(waiting), _measured(grouped), "colour") < ALIKE
        for each, same_colour in zip(waiting, alike, strict=True):
            parts = [other for other in compress(grouped, same_colour) if other.bin != each.bin]
            each.tests = seams(each.measured, _measured(parts)) if parts else ()

    def waits(self, each: Track) -> bool:
        """Whether an object's pick must wait for a push, or for what the heaps turn out to hold.

        A bin is not spent on a single object while a whole class may yet need it.
        """
        spends_a_bin = each.unique and self._has_heaps and not (each.unhindered or self._varied)
        if each.awaits_evidence or spends_a_bin:
            return True
        return each.next_test is not None

    def lose_patience(self) -> None:
        """Let what only waits for the heaps be picked: they have long yielded nothing."""
        self._has_heaps = False

    def stop_waiting(self) -> bool:
        """Let all that is grouped be picked with no more evidence. Returns whether any waited."""
        waiting = [each for each in self.in_state("seen") if self.waits(each) and not each.is_heap]
        for each in waiting:
            each.unhindered, each.reason = True, None
        return bool(waiting)

    def start_over(self) -> None:
        """For a new sort: what earlier ones gave up on gets another chance, or is forgotten."""
        self.objects, self._heaped = self.in_state("seen", "left", "held", "placed"), False
        self._first_look = True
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
        matches = _match(expected, seen)
        # How far from each detection something may have lain that is now a part of it, or was.
        reach = PUSH_REACH if any(each.just_pushed for each in expected) else NUDGE_REACH
        reaches = [
            reach
            if index not in matches or now.clump or _has_changed(matches[index].measured, now)
            else 0.0
            for index, now in enumerate(seen)
        ]
        picked = [each.measured for each in self.last_seen if each.state == "placed"]
        hiding: list[int] = []
        for each in set(expected) - set(matches.values()):
            near = np.flatnonzero(gaps([each.measured], seen)[0] <= reaches).tolist()
            if each.state == "lost":
                each.given_up = True  # what turns up later was hidden, or added
            elif self._first_look:
                self.objects.remove(each)
            elif each.state == "seen" and self._is_beyond(each, beyond):
                each.state, each.reason = "gone", Plain.MOVED_OUT
            elif each.reason is not Plain.MOVED_OUT and (each.raked or near):
                self.objects.remove(each)  # measured anew, merged or parted: others stand for it
                may_lurk = each.is_single and each.measured.is_faint and not each.raked
                if may_lurk and not any(_stands_for(each, seen[k], matches.get(k)) for k in near):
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
                matches[index] = Track(self.next_id, measured)
                self.next_id += 1
                self.objects.append(matches[index])
            _refresh(matches[index], measured)
            matches[index].cast = self.cast
            matches[index].may_hide |= index in hiding
        records = [matches[index] for index in range(len(seen))]
        self._mark_suspects(records)
        for index in shrouded(seen, height_map) if self._heaped and not self.by_kind else ():
            records[index].may_hide |= records[index].pushes < SHROUDED_PUSHES
        for each in expected:
            each.just_pushed = each.raked = False
        self.last_seen = records
        return records

    def _is_beyond(self, each: Track, beyond: Sequence[Detection]) -> bool:
        """Whether its like has turned up outside the work area since the last look."""
        known = (gaps(beyond, self._beyond) == 0).any(axis=1)
        new = [other for other, old in zip(beyond, known, strict=True) if not old]
        return bool(new and (unlikeness([each.measured], new, "both") < ALIKE).any())

    def _mark_suspects(self, records: list[Track]) -> None:
        touches = touching(_measured(records), PILE_AREA if self.by_kind else FEW_BRICKS)
        self._heaped |= len(records) > 1 and bool(touches.any())
        self._doubt_clumps(records, touches)
        plain = np.array([each.is_single and not each.measured.clump for each in records], bool)
        if plain.any():
            seen, placed = (
                list(compress(records, plain)),
                list(map(self.in_todays_light, self.in_state("placed"))),
            )
            kinds = kinds_of([*_measured(seen), *placed], "both")
            self._weigh_evidence(seen, touches[plain], placed, kinds, self._is_piled(records))
            # With far more kinds than bins, an accident takes none, and goes with its parts.
            scarce = self._heaped or kinds.max() >= self._n_bins
            scarce &= not (self._varied or self.by_kind)
            found = suspects(_measured(seen), touches[plain], placed, kinds, self._heaped)
            for each, doubts, members in zip(seen, found, np.bincount(kinds)[kinds], strict=False):
                each.doubts, each.unique = (
                    doubts if scarce else (),
                    members == 1 and not self.by_kind,
                )
        self._has_heaps = any(each.is_heap for each in records)

    def _doubt_clumps(self, records: list[Track], touches: Array) -> None:
        """A clump is taken for one thing if its outline recurs."""
        odd = np.array([each.measured.clump and each.measured.whole for each in records], bool)
        clumps, binned = list(compress(records, odd)), _measured(self.in_state("placed"))
        if self.by_kind:
            cleared = ~(touches | unmatched(_measured(records), binned))[odd]
        else:
            cleared = recurring(_measured(clumps), binned, self._heaped)
        for each, is_one in zip(clumps, cleared, strict=True):
            if is_one:
                each.doubts = ()
            elif self._heaped and not self.by_kind:  # among bricks, a clump is seldom one piece
                each.doubts = 2 * each.doubts

    def _is_piled(self, records: list[Track]) -> bool:
        """Whether so much is yet to be told apart that it may hold whole kinds."""
        return sum(each.measured.area for each in records if each.is_heap) > PILE_AREA

    def _weigh_evidence(
        self, seen: list[Track], touches: Array, placed: list[Detection], kinds: Array, piled: bool
    ) -> None:
        """Only what lies alone or in a bin is evidence."""
        counts = np.append(~touches, np.ones(len(placed), bool))
        sample = list(compress([*_measured(seen), *placed], counts))
        own = in_order(kinds[counts])
        self._varied = bool(sample) and self._heaped and is_varied(sample, own, self._n_bins)
        if piled and not self._varied:
            waiting = premature(sample, own, len(placed), self._n_bins) if sample else counts[:0]
            ready = set(kinds[counts][~waiting].tolist())
            for each, kind in zip(seen, kinds, strict=False):
                each.premature = kind not in ready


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


def _measured(tracks: Sequence[Track]) -> list[Detection]:
    return [each.measured for each in tracks]


def _sizes(objects: Sequence[Detection]) -> Array:
    return np.array([(each.length, each.width) for each in objects])


def _stands_for(missing: Track, now: Detection, known: Track | None) -> bool:
    """Whether a detection, of a `known` track or of none, can be or hold the missing object."""
    if now.clump or (known and _is_resized(known.measured, now)):
        return True
    return not known and unlikeness([missing.measured], [now], "colour")[0, 0] < 2 * ALIKE


def _has_changed(before: Detection, now: Detection) -> bool:
    moved = np.hypot(*np.subtract(now.position, before.position)) > SAME_PLACE
    return bool(moved or _is_resized(before, now))


def _is_resized(before: Detection, now: Detection) -> bool:
    return bool(np.ptp(_sizes([before, now]), axis=0).max() > SAME_SIZE)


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
    lost = np.array([each.state == "lost" for each in expected])
    same &= ~np.outer((apart < reach).any(axis=1), lost)
    same |= lost & (apart < NUDGE_REACH) & ~resized  # it slipped out where it lay
    # The root keeps an object that has not moved with its own record, whatever the others did.
    pairs = zip(*linear_sum_assignment(np.where(same, np.sqrt(apart), 1e6)), strict=True)
    matches = {int(row): expected[column] for row, column in pairs if same[row, column]}
    # A faint thing is fitted anew wherever it lies. It is the same if nothing else has turned up.
    near = (apart < PUSH_REACH) & ~np.isin(np.arange(len(seen)), list(matches))[:, None]
    near &= [each.just_pushed and each not in matches.values() for each in expected]
    alone = near & (near.sum(axis=0) == 1) & (near.sum(axis=1, keepdims=True) == 1)
    return matches | {int(row): expected[column] for row, column in np.argwhere(alone)}
