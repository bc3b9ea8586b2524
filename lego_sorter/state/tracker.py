"""Object tracking: every object since the bins were emptied keeps one id across looks."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.height_map import HeightMap
from lego_sorter.sorting.features import ALIKE, By, unlikeness
from lego_sorter.sorting.groups import Item
from lego_sorter.sorting.illumination import WHITE, cast_of, recast
from lego_sorter.sorting.linkage import in_order, kinds_of
from lego_sorter.sorting.newcomers import homes_of
from lego_sorter.state.ambiguity import (
    BOTH_WAYS,
    FEW_BRICKS,
    Shear,
    displacement,
    fragments,
    gaps,
    is_within_pads,
    recurring,
    seams,
    shrouded,
    stacked,
    suspects,
    touching,
    unmatched,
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
from lego_sorter.state.evidence import contested, is_varied, premature
from lego_sorter.state.reasons import Plain
from lego_sorter.state.track import State, Track
from lego_sorter.vision.detection import Appearance, Detection

SHROUDED_PUSHES = 2  # after which an unseen patch beside an object is its shadow
PILE_AREA = 0.002  # m²
PUSH_CYCLE = 4  # pushes that take turns, so that what is measured anew is not pushed as before
MARK_AFTER = 2  # pushes in a row that changed nothing of a lone object


class Tracker:
    """The tracks of one epoch, which lasts until the bins are emptied."""

    def __init__(self, n_bins: int) -> None:
        self._n_bins = n_bins
        self.epoch = uuid.uuid4().hex
        self.objects: list[Track] = []
        self.next_id = 0
        self.cast = WHITE  # of the light in the last look that showed anything
        self.by: By = "both"  # what the clusterer groups by
        self._heaped = False  # whether this sort has seen objects that touch
        self._has_heaps = False  # at the last look
        self._is_patient = True  # with them
        self._varied = False  # whether the heaps have far more kinds than there are bins
        self._beyond: Sequence[Detection] = ()  # outside the work area, at the last look
        self.last_seen: list[Track] = []
        self._first_look = False  # of a sort: people may have cleared the table before it

    @property
    def by_kind(self) -> bool:
        """Then things may have any shape, and their colours say nothing."""
        return self.by == "kind"

    @property
    def _likeness(self) -> By:
        """What tells kinds apart here, where the model's vectors may be yet to come."""
        return "both" if self.by_kind else self.by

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
        self._mark_contested(grouped)
        alike = unlikeness(_measured(waiting), _measured(grouped), "colour") < ALIKE
        for each, same_colour in zip(waiting, alike, strict=True):
            parts = [other for other in compress(grouped, same_colour) if other.bin != each.bin]
            each.tests = seams(each.measured, _measured(parts)) if parts else ()

    def _mark_contested(self, grouped: list[Track]) -> None:
        used = {each.bin or 0 for each in grouped if each.state == "placed"}
        closed: set[int] = set()
        if self._heaped and self.by != "colour" and len(used) < self._n_bins:
            bins = np.array([each.bin for each in grouped])
            closed = contested(list(map(self.in_todays_light, grouped)), self.by, bins, used)
        for each in grouped:
            each.contested = each.bin in closed and not each.assignment

    def waits(self, each: Track) -> bool:
        """Whether an object's pick must wait for a push, or for what the heaps turn out to hold.

        A bin is not spent on a single object while a whole class may yet need it, nor on a kind
        that has one. Nor is it shared by two kinds while another is empty.
        """
        if each.awaits_evidence or each.next_test is not None:
            return True
        if not self._has_heaps or each.unhindered or self._varied:
            return False
        used = {other.bin for other in self.in_state("placed")}
        if each.contested and (self._is_patient or len(used) < self._n_bins - 1):
            return True
        if not self._is_patient:
            return False
        is_at_odds = each.novel == (each.bin in used) and not (self.by_kind or each.assignment)
        return each.unique or (is_at_odds and len(used) < self._n_bins)

    def lose_patience(self) -> None:
        """Let what only waits for the heaps be picked: they have long yielded nothing."""
        self._is_patient = False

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
                pushes |= dict.fromkeys(near if each.just_pushed else (), each.pushes % PUSH_CYCLE)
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
                matches[index] = Track(self.next_id, measured, pushes=pushes.get(index, 0))
                self.next_id += 1
                self.objects.append(matches[index])
            _refresh(matches[index], measured)
            matches[index].cast = self.cast
            matches[index].may_hide |= index in hiding
        records = [matches[index] for index in range(len(seen))]
        self._mark_suspects(records)
        unseen = shrouded(height_map) if height_map and self._heaped and not self.by_kind else []
        for index, each in enumerate(records):
            each.shrouded = index in unseen
            if each.shrouded and is_within_pads(each.measured):
                each.may_hide |= each.pushes < SHROUDED_PUSHES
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
        for each, touch in zip(records, touches.tolist(), strict=True):
            each.touches = touch
        self._doubt_clumps(records)
        plain = np.array([each.is_single and not each.measured.clump for each in records], bool)
        if plain.any():
            seen, placed = (
                list(compress(records, plain)),
                list(map(self.in_todays_light, self.in_state("placed"))),
            )
            kinds = kinds_of([*_measured(seen), *placed], self._likeness)
            self._weigh_evidence(seen, placed, kinds, self._is_piled(records))
            # With far more kinds than bins, an accident takes none, and goes with its parts.
            scarce = self._heaped or kinds.max() >= self._n_bins
            scarce &= not (self._varied or self.by_kind)
            found = suspects(_measured(seen), _touch(seen), placed, kinds, self._heaped)
            members = np.bincount(kinds)
            binned = homes_of(kinds[len(seen) :].tolist(), self._placed_bins())
            for each, doubts, kind in zip(seen, found, kinds.tolist(), strict=False):
                each.doubts = doubts if scarce else ()
                each.unique = members[kind] == 1 and not self.by_kind
                each.novel = kind not in binned
            if self._heaped and not self.by_kind:
                for each in compress(seen, stacked(_measured(seen), placed)):
                    each.doubts = each.doubts or (Shear.OVER,)
        if self.by_kind and records:
            for each in compress(records, fragments(_measured(records))):
                each.doubts = each.doubts or (Shear.ACROSS,)
        self._has_heaps, self._is_patient = any(each.is_heap for each in records), True

    def _doubt_clumps(self, records: list[Track]) -> None:
        """A clump is taken for one thing if its outline recurs."""
        odd = np.array([each.measured.clump and each.measured.whole for each in records], bool)
        clumps, binned = list(compress(records, odd)), _measured(self.in_state("placed"))
        if self.by_kind:
            cleared = ~(_touch(records) | unmatched(_measured(records), binned))[odd]
        else:
            cleared = recurring(_measured(clumps), binned, self._heaped)
        for each, is_one in zip(clumps, cleared, strict=True):
            if is_one:
                each.doubts = ()
            elif self._heaped and not self.by_kind:  # among bricks, a clump is seldom one piece
                each.doubts = (*each.doubts, Shear.OVER, *each.doubts[:1]) if each.doubts else ()

    def _placed_bins(self) -> list[int | None]:
        return [each.bin for each in self.in_state("placed")]

    def _is_piled(self, records: list[Track]) -> bool:
        """Whether so much is yet to be told apart that it may hold whole kinds."""
        return sum(each.measured.area for each in records if each.is_heap) > PILE_AREA

    def _weigh_evidence(
        self, seen: list[Track], placed: list[Detection], kinds: Array, piled: bool
    ) -> None:
        """Only what lies alone or in a bin is evidence."""
        counts = np.append(~_touch(seen), np.ones(len(placed), bool))
        sample = list(compress([*_measured(seen), *placed], counts))
        own = in_order(kinds[counts])
        self._varied = bool(sample and self._heaped)
        self._varied = self._varied and is_varied(sample, self._likeness, own, self._n_bins)
        if piled and not self._varied:
            bins = self._placed_bins()
            waiting = premature(sample, own, bins, self._n_bins) if sample else counts[:0]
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


def _touch(tracks: Sequence[Track]) -> Array:
    return np.array([each.touches for each in tracks], bool)
