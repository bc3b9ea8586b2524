"""The input and the output of bin assignment."""

from dataclasses import dataclass, field

from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.vision.detection import Detection


@dataclass(frozen=True)
class Item:
    """A tracked object, with the bin that it lies in if it has been placed."""

    id: int
    measured: Detection
    placed_bin: int | None = None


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
