"""The settings that say how objects are grouped."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lego_sorter.cell.fields import AnySpelling, Count, Number, Section


class GroupingSettings(Section):
    n_clusters: Annotated[Count, Field(ge=1)] | None = None  # None: as many as there are bins
    by: Annotated[Literal["colour", "size", "both"], AnySpelling] = "both"
    method: Annotated[Literal["robust", "published"], AnySpelling] = "robust"
    weighting: Annotated[Literal["gap_ratio", "cv", "uniform"], AnySpelling] = "gap_ratio"
    exponent: Annotated[Number, Field(gt=0, le=1000)] = 1.0
    d_impact: bool = False

    @model_validator(mode="after")
    def _cv_needs_raw_features(self) -> Self:
        if self.weighting == "cv" and self.method == "robust":
            raise ValueError("cv weights need method published; robust takes gap_ratio or uniform")
        return self
