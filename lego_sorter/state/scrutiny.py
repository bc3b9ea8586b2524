"""What each track has yet to prove, or to wait for, before it is grouped and picked."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.height_map import HeightMap
from lego_sorter.sorting.features import ALIKE, By, unlikeness
from lego_sorter.sorting.linkage import in_order, kinds_of
from lego_sorter.sorting.newcomers import homes_of
from lego_sorter.state import ambiguity, evidence
from lego_sorter.state.ambiguity import FEW_BRICKS, Shear
from lego_sorter.state.track import Track
from lego_sorter.vision.detection import Detection

SHROUDED_PUSHES = 2  # after which an unseen patch beside an object is its shadow
# The pushes after which a second colour is taken for a part of its object.
TWO_COLOURED = (Shear.OVER,) * 3
TWO_COLOURED_CLUMP = (Shear.ACROSS, Shear.OVER, Shear.ALONG, Shear.OVER, Shear.OVER)
PILE_AREA = 0.002  # m²


class Scrutiny:
    """Sets the tracks' doubts and tests, after each look and each grouping."""

    def __init__(self, n_bins: int) -> None:
        self._n_bins = n_bins
        self.by: By = "both"  # what the clusterer groups by
        self.heaped = False  # whether this sort has seen objects that touch
        self.is_patient = True  # until the heaps have long yielded nothing, and from the next look
        self._has_heaps = False  # at the last look
        self._varied = False  # whether the heaps have far more kinds than there are bins

    @property
    def by_kind(self) -> bool:
        """Then things may have any shape, and their colours say nothing."""
        return self.by == "kind"

    @property
    def _likeness(self) -> By:
        """What tells kinds apart here, where the model's vectors may be yet to come."""
        return "both" if self.by_kind else self.by

    def looked(
        self,
        records: list[Track],
        placed: Sequence[Detection],
        bins: Sequence[int | None],
        height_map: HeightMap | None,
    ) -> None:
        """`records` own the map's cells, in its order. `placed` lie in `bins`, in today's light."""
        touches = ambiguity.touching(_measured(records), PILE_AREA if self.by_kind else FEW_BRICKS)
        self.heaped |= len(records) > 1 and bool(touches.any())
        for each, touch in zip(records, touches.tolist(), strict=True):
            each.touches, each.shrouded = touch, False
        self._doubt_clumps(records, placed)
        if plain := [each for each in records if each.is_single and not each.measured.clump]:
            is_piled = sum(each.measured.area for each in records if each.is_heap) > PILE_AREA
            kinds = kinds_of([*_measured(plain), *placed], self._likeness)
            self._weigh_evidence(plain, placed, bins, kinds, is_piled)
            self._doubt_plain(plain, placed, bins, kinds)
        for each in records:
            if each.measured.two_coloured and not self.by_kind:
                each.doubts = TWO_COLOURED_CLUMP if each.measured.clump else TWO_COLOURED
        if self.by_kind and records:
            for each in compress(records, ambiguity.fragments(_measured(records))):
                each.doubts = each.doubts or (Shear.ACROSS,)
        elif self.heaped and height_map:
            for each in (records[index] for index in ambiguity.shrouded(height_map)):
                each.shrouded = True
                if ambiguity.is_within_pads(each.measured):
                    each.may_hide |= each.pushes < SHROUDED_PUSHES
        self._has_heaps, self.is_patient = any(each.is_heap for each in records), True

    def grouped(self, tracks: list[Track], objects: Sequence[Detection]) -> None:
        """`tracks` are all that have bins, and `objects` their detections in today's light."""
        waiting = [each for each in tracks if each.state == "seen"]
        if self.by_kind or not waiting:
            return
        used = {each.bin or 0 for each in tracks if each.state == "placed"}
        closed: set[int] = set()
        if self.heaped and self.by != "colour" and len(used) < self._n_bins:
            bins = np.array([each.bin for each in tracks])
            closed = evidence.contested(objects, self.by, bins, used)
        alike = unlikeness(_measured(waiting), _measured(tracks), "colour") < ALIKE
        for each, same_colour in zip(waiting, alike, strict=True):
            parts = [other for other in compress(tracks, same_colour) if other.bin != each.bin]
            each.tests = ambiguity.seams(each.measured, _measured(parts)) if parts else ()
            each.contested = each.bin in closed and not each.assignment

    def waits(self, each: Track, used: set[int | None]) -> bool:
        """Whether an object's pick must wait for a push, or for what the heaps turn out to hold.

        A bin is not spent on a single object while a whole class may yet need it, nor on a kind
        that has one. Nor is it shared by two kinds while another is not yet `used`.
        """
        if each.awaits_evidence or each.next_test is not None:
            return True
        if not self._has_heaps or each.unhindered or self._varied:
            return False
        if not self.is_patient:
            return each.contested and len(used) < self._n_bins - 1
        is_at_odds = each.novel == (each.bin in used) and not (self.by_kind or each.assignment)
        return each.contested or each.unique or (is_at_odds and len(used) < self._n_bins)

    def _doubt_clumps(self, records: list[Track], placed: Sequence[Detection]) -> None:
        """A clump is taken for one thing if its outline recurs."""
        odd = np.array([each.measured.clump and each.measured.whole for each in records], bool)
        clumps = list(compress(records, odd))
        if self.by_kind:
            cleared = ~(_touches(records) | ambiguity.unmatched(_measured(records), placed))[odd]
        else:
            cleared = ambiguity.recurring(_measured(clumps), placed, self.heaped)
        for each, is_one in zip(clumps, cleared, strict=True):
            if is_one:
                each.doubts = ()
            elif each.doubts and self.heaped and not self.by_kind:  # it is seldom one brick
                each.doubts += (Shear.OVER, Shear.ACROSS)

    def _doubt_plain(
        self,
        seen: list[Track],
        placed: Sequence[Detection],
        bins: Sequence[int | None],
        kinds: Array,
    ) -> None:
        """`kinds` are those of `seen`, then of `placed`."""
        # With far more kinds than bins, an accident takes none, and goes with its parts.
        scarce = self.heaped or kinds.max() >= self._n_bins
        scarce &= not (self._varied or self.by_kind)
        found = ambiguity.suspects(_measured(seen), _touches(seen), placed, kinds, self.heaped)
        members, homes = np.bincount(kinds), homes_of(kinds[len(seen) :].tolist(), bins)
        for each, doubts, kind in zip(seen, found, kinds.tolist(), strict=False):
            each.doubts = doubts if scarce else ()
            each.unique = members[kind] == 1 and not self.by_kind
            each.novel = kind not in homes
        if self.heaped and not self.by_kind:
            for each in compress(seen, ambiguity.stacked(_measured(seen), placed)):
                each.doubts = each.doubts or (Shear.OVER,)

    def _weigh_evidence(
        self,
        seen: list[Track],
        placed: Sequence[Detection],
        bins: Sequence[int | None],
        kinds: Array,
        is_piled: bool,
    ) -> None:
        """Only what lies alone or in a bin is evidence. A pile may hold whole kinds."""
        counts = np.append(~_touches(seen), np.ones(len(placed), bool))
        sample = list(compress([*_measured(seen), *placed], counts))
        own = in_order(kinds[counts])
        self._varied = bool(sample and self.heaped) and evidence.is_varied(
            sample, self._likeness, own, self._n_bins
        )
        if is_piled and not self._varied:
            waiting = evidence.premature(sample, own, bins, self._n_bins) if sample else counts[:0]
            ready = set(kinds[counts][~waiting].tolist())
            for each, kind in zip(seen, kinds, strict=False):
                each.premature = kind not in ready


def _measured(tracks: Sequence[Track]) -> list[Detection]:
    return [each.measured for each in tracks]


def _touches(tracks: Sequence[Track]) -> Array:
    return np.array([each.touches for each in tracks], bool)
