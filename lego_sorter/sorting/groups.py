"""The clusterer's question and its answer."""

from dataclasses import dataclass, field

from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.vision.detection import Detection


@dataclass(frozen=True)
class Item:
    id: int
    measured: Detection
    placed_bin: int | None = None


@dataclass(frozen=True)
class Grouping:
    settings: GroupingSettings
    bins: dict[int, int] = field(default_factory=dict)  # by object id
    groups: dict[int, str] = field(default_factory=dict)  # in words, by bin
    weights: dict[str, float] = field(default_factory=dict)  # by feature
    doubtful: bool = False
    outliers: tuple[int, ...] = ()  # ids
    notes: tuple[str, ...] = ()
