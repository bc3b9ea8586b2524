"""A track: one object over time, with what it has yet to prove before it is picked."""

from dataclasses import dataclass
from typing import Literal

from lego_sorter.cell.geometry import Array
from lego_sorter.sorting.descriptions import name_object
from lego_sorter.sorting.illumination import WHITE, Cast
from lego_sorter.state.ambiguity import (
    BOTH_WAYS,
    Shear,
)
from lego_sorter.state.assignments import Assignment
from lego_sorter.state.reasons import Plain, Reason
from lego_sorter.vision.detection import Detection

# seen: on the table. left: still there when a sort ended. lost: fell from the fingers and was not
# seen again. gone: vanished from the table before it was picked.
State = Literal["seen", "left", "held", "placed", "lost", "gone"]

# After so many misses an object is pushed: turned, it shows what its shadow had hidden.
MISSES_BEFORE_PUSH = 2
# So many more pushes prove an object whole while it touches another, which may have moved with it.
PUSHES_IN_CONTACT = 3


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
    earlier_pushes: int = 0  # of what it was before it was measured anew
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
    shrouded: bool = False  # in a heap, with an unseen patch beside it that could be a piece
    touches: bool = False  # another object
    unique: bool = False  # the only one of its kind, which may be a trick of the light
    novel: bool = False  # none of its kind is in a bin yet
    premature: bool = False  # too little of a pile is seen to give it a bin
    contested: bool = False  # it would open a bin, and may be another's piece in another pose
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
    def is_no_evidence(self) -> bool:
        """Whether it waits for more of its kind to lie alone, and does not itself."""
        return self.awaits_evidence and self.touches

    @property
    def is_heap(self) -> bool:
        """Whether it is yet to prove one whole object. What it touches may ride on it."""
        is_proven = self.survived > len(self.doubts) + 1 + PUSHES_IN_CONTACT * self.touches
        return self.moves_as_one < len(self.doubts) and not is_proven

    @property
    def turn(self) -> int:
        """Counts its pushes, which take turns in their ways."""
        return self.pushes + self.earlier_pushes

    @property
    def next_test(self) -> Shear | None:
        """The push that is due before it can be picked."""
        if self.is_heap:
            return self.doubts[self.turn % len(self.doubts)]
        due = self.tests[self.moves_as_one :] or (BOTH_WAYS[self.turn % 2],) * self.may_hide
        return due[0] if due and not self.unhindered else None

    def count_failed_pick(self) -> None:
        self.failed_picks += 1
        self.may_hide |= self.failed_picks == MISSES_BEFORE_PUSH

    @property
    def is_single(self) -> bool:
        """Whether its colour and size are those of one whole object."""
        return self.measured.whole and not (self.is_heap or self.measured.obstacle)
