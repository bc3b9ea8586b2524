"""The owner's assignments: an example, and where it and its likes go."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lego_sorter.sorting.descriptions import describe_likes
from lego_sorter.sorting.features import By
from lego_sorter.sorting.illumination import Cast, recast
from lego_sorter.sorting.linkage import kinds_of
from lego_sorter.vision.detection import Detection


@dataclass(frozen=True, eq=False)
class Assignment:
    example: Detection
    cast: Cast  # of the light that it was seen in
    by: By  # what makes another its like: as the objects were grouped when it was made
    bin: int | None  # None leaves them on the table

    @property
    def likes(self) -> str:
        return describe_likes(self.example, self.by)


def assignments_of(
    objects: Sequence[Detection], assignments: Sequence[Assignment], cast: Cast
) -> list[Assignment | None]:
    """The latest assignment that each object is a like of. The objects are in the light `cast`."""
    examples = [recast(each.example, each.cast, cast) for each in assignments]
    kinds = {by: kinds_of([*objects, *examples], by) for by in {each.by for each in assignments}}
    found: list[Assignment | None] = [None] * len(objects)
    for number, each in enumerate(assignments):
        own = kinds[each.by]
        for index in (own[: len(objects)] == own[len(objects) + number]).nonzero()[0]:
            found[index] = each
    return found


def assignments_for(
    objects: Sequence[Detection], cast: Cast, by: By, bin: int | None
) -> list[Assignment]:
    """One for each kind among the objects."""
    firsts = np.unique(kinds_of(objects, by), return_index=True)[1]
    return [Assignment(objects[index], cast, by, bin) for index in firsts]


def not_overruled(older: Sequence[Assignment], newer: Sequence[Assignment]) -> list[Assignment]:
    """Those of `older` that would still hold for something. All `newer` have one `by`."""
    cast, by = newer[0].cast, newer[0].by
    covered = assignments_of([recast(each.example, each.cast, cast) for each in older], newer, cast)
    # All reds overrule the red 2x4s, but not the other way round.
    return [
        each
        for each, cover in zip(older, covered, strict=True)
        if not (cover and each.by in (by, "both"))
    ]
