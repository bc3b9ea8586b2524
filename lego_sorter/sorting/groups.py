"""The input and the output of bin assignment."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.sorting.explanation import Decider

if TYPE_CHECKING:  # `lego-sorter recluster` needs a Grouping, and none of vision's libraries
    from lego_sorter.vision.detection import Detection


@dataclass(frozen=True)
class Item:
    """A tracked object, with the bin that it lies in if it has been placed."""

    id: int
    measured: "Detection"
    placed_bin: int | None = None
    assigned_bin: int | None = None  # by the owner


@dataclass(frozen=True)
class Grouping:
    """A bin for every object, with the settings and the evidence behind it."""

    settings: GroupingSettings
    bins: dict[int, int] = field(default_factory=dict)  # by object id
    groups: dict[int, str] = field(default_factory=dict)  # in words, by bin
    weights: dict[str, float] = field(default_factory=dict)  # by feature
    doubtful: bool = False
    outliers: tuple[int, ...] = ()  # ids
    notes: tuple[str, ...] = ()
    decided_by: Decider = ""
    revision: int = 0  # counts the recluster calls, so that the newer of two groupings is known
    # By id: the vectors that were computed for this answer, for the planner to keep.
    described: dict[int, Any] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class GroupingRequest:
    """Object ids hold within one `epoch`. `reserved` bins take only what the owner assigned."""

    epoch: str
    items: Sequence[Item]
    reserved: frozenset[int] = frozenset()
    remembered: Grouping | None = None  # the last answer, as the planner has it
