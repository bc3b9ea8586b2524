"""The planner's ledger: the objects, the bins, the owner's assignments, and the jaws.

Only this module changes what must outlast a restart, by named transitions. Each is on the disk
before it returns, or raises LedgerNotWritten and is then true in memory alone.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from threading import RLock

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.geometry import Array
from lego_sorter.motion.grasps import Grasp
from lego_sorter.sorting.descriptions import counted
from lego_sorter.sorting.groups import Grouping, GroupingRequest
from lego_sorter.sorting.ward import has_vector
from lego_sorter.state.assignments import Assignment, assignments_for, assignments_of, not_overruled
from lego_sorter.state.grip import Grip
from lego_sorter.state.ledger_file import LedgerFile, LedgerNotWritten
from lego_sorter.state.ledger_store import LedgerStore
from lego_sorter.state.reasons import Plain, Reason
from lego_sorter.state.records import AssignmentRecord, CellRecord, Facts, JawsRecord
from lego_sorter.state.track import Track
from lego_sorter.state.tracker import Tracker
from lego_sorter.vision.detection import View

MAX_ASSIGNMENTS = 200


class Ledger:
    """With no `file` it lasts only as long as its process. Any thread may make a transition."""

    def __init__(self, cell: Cell, file: LedgerFile | None = None) -> None:
        self._cell, self._record, self._lock = cell, CellRecord.of(cell), RLock()
        self._store = LedgerStore(file) if file else None
        self.tracker, self.grip = Tracker(len(cell.bins)), Grip()
        self.grouping: Grouping | None = None  # the clusterer's last answer
        self.assignments: list[Assignment] = []
        self.changes = 0  # counts the transitions
        facts, tracks = self._store.load(self._record) if self._store else (None, [])
        if facts:
            self._restore(facts, tracks)

    def grouping_request(self) -> GroupingRequest:
        with self._lock:
            reserved = frozenset(each.bin for each in self.assignments if each.bin is not None)
            return GroupingRequest(
                self.tracker.epoch, self.tracker.items(), reserved, self.grouping
            )

    def describe(self, each: Assignment) -> str:
        where = (
            "stays on the table"
            if each.bin is None
            else f"goes to {self._cell.bin_label(each.bin)}"
        )
        return f"all that is {each.likes} {where}"

    def summary(self) -> str:
        """What it remembers, in words."""
        counts = Counter(each.bin or 0 for each in self.tracker.in_state("placed"))
        label = self._cell.bin_label
        parts = [
            f"{counted(counts[index], 'object')} in {label(index)}" for index in sorted(counts)
        ]
        if self.grip.target:
            parts.append(f"{self.grip.target.name} in the jaws")
        parts += map(self.describe, self.assignments)
        if self.grouping and self.grouping.revision:
            parts.append(f"the grouping settings {self.grouping.settings.in_words}")
        return "; ".join(parts) or "nothing; the bins count as empty"

    def sort_began(self) -> None:
        with self._transition():
            self.tracker.start_over()

    def looked(self, view: View) -> list[Track]:
        """Returns the track of each of the view's objects."""
        with self._transition():
            tracks = self.tracker.update(
                view.objects, view.beyond, bool(view.hidden), view.height_map
            )
            self._match_assignments(tracks)
        return tracks

    def grouped(self, grouping: Grouping) -> None:
        """Give each object that is not placed its bin."""
        with self._transition():
            if grouping.described:
                self.tracker.describe(grouping.described)
                self._match_assignments(self.tracker.objects)
                grouping = replace(grouping, described={})
            self.tracker.assign(grouping.bins)
            if self.grouping is None or grouping.revision >= self.grouping.revision:
                self.grouping = grouping

    def reclustered(self, grouping: Grouping) -> None:
        """Keep newer settings at once. A pick that is under way keeps its bin."""
        if grouping.revision > (self.grouping.revision if self.grouping else 0):
            with self._transition():
                self.grouping = grouping

    def closing(self, target: Track, grasp: Grasp) -> None:
        """Before the jaws close, or close again on what they were about to let go."""
        with self._transition():
            again = self.grip.target is target
            self.grip = replace(self.grip, width=None) if again else Grip(False, target, grasp)

    def gripped(self, width: float) -> None:
        with self._transition():
            assert self.grip.target
            self.grip.target.state = "held"
            self.grip = replace(self.grip, width=width, released_at=None)

    def releasing(self, joints: Array) -> None:
        """Before the jaws open over the target's bin."""
        with self._transition():
            self.grip = replace(self.grip, released_at=joints)

    def placed(self) -> None:
        with self._transition():
            assert self.grip.target
            self.grip.target.state, self.grip.target.reason = "placed", None
            self.grip = Grip(known_empty=True)

    def dropped(self) -> None:
        with self._transition():
            assert self.grip.target
            self.grip.target.state, self.grip.target.reason = "lost", Plain.DROPPED
            self.grip = Grip(known_empty=True)

    def jaws_emptied(self) -> None:
        """They closed on nothing, or set something unknown down."""
        with self._transition():
            self.grip = Grip(known_empty=True)

    def sort_ended(self, why: Reason) -> None:
        """`why` is for what stays on the table, and has no reason of its own."""
        with self._transition():
            for each in self.tracker.in_state("seen"):
                each.state, each.reason = "left", each.why_it_stays or why
            for each in self.tracker.in_state("held"):
                each.reason = Plain.STILL_HELD

    def bins_emptied(self) -> None:
        with self._transition():
            self.tracker.empty_bins()
            if self.grouping:
                self.grouping = Grouping(self.grouping.settings, revision=self.grouping.revision)

    def assign(self, ids: Sequence[int], bin: int | None) -> str:
        """Send these objects and their likes to a bin, or with None leave them. Returns words.

        Raises BadInput, or LedgerNotWritten, and then nothing has changed.
        """
        with self._lock:
            tracks = self._checked(ids, bin)
            by = (self.grouping.settings if self.grouping else self._cell.grouping).by
            if by == "kind" and not all(has_vector(each.measured) for each in tracks):
                raise BadInput("the model has not described these objects yet; try again shortly")
            examples = list(map(self.tracker.in_todays_light, tracks))
            made = assignments_for(examples, self.tracker.cast, by, bin)
            kept = not_overruled(self.assignments, made)
            if len(kept + made) > MAX_ASSIGNMENTS:
                raise BadInput(
                    f"that is over the limit of {MAX_ASSIGNMENTS} assignments; clear them"
                )
            self._set_assignments(kept + made)
            return "; ".join([*map(self.describe, made), *self._misplaced(made, bin)])

    def clear_assignments(self) -> str:
        with self._lock:
            count = len(self.assignments)
            self._set_assignments([])
        return f"{counted(count, 'assignment')} cleared"

    def _checked(self, ids: Sequence[int], bin: int | None) -> list[Track]:
        if bin is not None and not 0 <= bin < len(self._cell.bins):
            labels = ", ".join(map(self._cell.bin_label, range(len(self._cell.bins))))
            raise BadInput(f"there is no bin {bin}; the bins are {labels}")
        known = {each.id: each for each in self.tracker.objects if each.is_assignable}
        unknown = [id for id in ids if id not in known]
        if unknown or not ids:
            problem = (
                f"#{unknown[0]} is no object that can be assigned" if ids else "no id is given"
            )
            valid = (
                f"the ids are {' '.join(map(str, known))}" if known else "look at the table first"
            )
            raise BadInput(f"{problem}; {valid}")
        return [known[id] for id in ids]

    def _misplaced(self, made: list[Assignment], bin: int | None) -> Iterator[str]:
        """Words for what lies in the bins already, and goes against a new assignment."""
        placed = self.tracker.in_state("placed")
        others = sum(
            each.bin == bin and not (each.assignment and each.assignment.bin == bin)
            for each in placed
        )
        elsewhere = sum(each.bin != bin and each.assignment in made for each in placed)
        if bin is not None and others:
            yield f"that bin holds {counted(others, 'other object')} already"
        if elsewhere:
            yield f"the bins hold {counted(elsewhere, 'such object')} elsewhere already"

    def _set_assignments(self, assignments: list[Assignment]) -> None:
        before = self.assignments
        try:
            with self._transition():
                self.assignments = assignments
        except LedgerNotWritten:
            self.assignments = before
            raise
        self._match_assignments(self.tracker.objects)

    def _match_assignments(self, tracks: Sequence[Track]) -> None:
        single = [each for each in tracks if not each.measured.obstacle]
        objects = list(map(self.tracker.in_todays_light, single))
        found = assignments_of(objects, self.assignments, self.tracker.cast)
        for each, assignment in zip(single, found, strict=True):
            each.assignment = assignment
            if each.reason in (Plain.KEPT, Plain.NO_BIN):
                each.reason = None

    def _restore(self, facts: Facts, tracks: list[Track]) -> None:
        tracker = self.tracker
        tracker.epoch, tracker.next_id, tracker.cast = facts.epoch, facts.next_id, facts.cast
        tracker.objects, self.grouping = tracks, facts.grouping
        self.assignments = [each.restored() for each in facts.assignments]
        self._match_assignments(tracks)
        if facts.jaws:
            self.grip = facts.jaws.restored(next(t for t in tracks if t.id == facts.jaws.object))

    @contextmanager
    def _transition(self) -> Iterator[None]:
        with self._lock:
            yield
            self.changes += 1
            if self._store:
                self._store.save(self._facts(), self.tracker.objects)

    def _facts(self) -> Facts:
        return Facts.model_construct(
            cell=self._record,
            epoch=self.tracker.epoch,
            next_id=self.tracker.next_id,
            cast=self.tracker.cast,
            grouping=self.grouping,
            assignments=list(map(AssignmentRecord.of, self.assignments)),
            jaws=JawsRecord.of(self.grip),
        )
