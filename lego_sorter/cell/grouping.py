"""The settings that say how objects are grouped."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator
from typing_extensions import Self

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.fields import AnySpelling, Count, Number, Section, canonical
from lego_sorter.cell.files import validated

MAX_BINS, MAX_EXPONENT = 24, 1000

GroupBy = Annotated[Literal["colour", "size", "both", "kind"], AnySpelling]


class GroupingSettings(Section):
    """The `grouping` section of a cell file; docs/grouping.md explains the methods."""

    n_clusters: Annotated[Count, Field(ge=1)] | None = None  # None: as many as there are bins
    by: GroupBy = "both"
    method: Annotated[Literal["robust", "published"], AnySpelling] = "robust"
    weighting: Annotated[Literal["gap_ratio", "cv", "uniform"], AnySpelling] = "gap_ratio"
    exponent: Annotated[Number, Field(gt=0, le=MAX_EXPONENT)] = 1.0
    d_impact: bool = False

    @model_validator(mode="after")
    def _cv_needs_raw_features(self) -> Self:
        if self.weighting == "cv" and self.method == "robust":
            raise ValueError("cv weights need method published; robust takes gap_ratio or uniform")
        return self

    @property
    def in_words(self) -> str:
        return ", ".join(f"{key} {value}" for key, value in self)


def revised(settings: GroupingSettings, changes: dict[str, Any], n_bins: int) -> GroupingSettings:
    """`settings` with a recluster request's changes, of which zero or empty keeps the old value."""
    asked = {key: canonical(value) for key, value in changes.items() if value}
    if not 1 <= asked.get("n_clusters", 1) <= n_bins:
        raise BadInput(f"n_clusters: {asked['n_clusters']} should be 1 to {n_bins}, one per bin")
    if asked.get("weighting") == "cv":
        asked.setdefault("method", "published")
    if asked.get("method") == "robust" and settings.weighting == "cv":
        asked.setdefault("weighting", "gap_ratio")
    return validated(GroupingSettings, settings.model_dump() | asked, "recluster")
