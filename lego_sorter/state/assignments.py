"""The owner's assignments: an example, and where it and its likes go."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.sorting.descriptions import describe_likes
from lego_sorter.sorting.features import ALIKE, By, unlikeness
from lego_sorter.sorting.illumination import Cast, recast
from lego_sorter.sorting.linkage import kinds_of
from lego_sorter.sorting.ward import has_vector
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
    likes = {by: _likes(objects, examples, by) for by in {each.by for each in assignments}}
    found: list[Assignment | None] = [None] * len(objects)
    for number, each in enumerate(assignments):
        for index in likes[each.by][:, number].nonzero()[0]:
            found[index] = each
    return found


def _likes(objects: Sequence[Detection], examples: Sequence[Detection], by: By) -> Array:
    """Whether (objects, examples) each is the like of each."""
    everything = [*objects, *examples]
    if by != "kind":
        kinds = kinds_of(everything, by)
        return kinds[: len(objects), None] == kinds[len(objects) :]
    # Only the nearest example counts, and only its very like. The clusterer draws in the rest.
    known, apart = (
        np.flatnonzero(list(map(has_vector, everything))),
        np.full((len(everything),) * 2, np.inf),
    )
    if len(known):
        described = [everything[index] for index in known]
        apart[np.ix_(known, known)] = unlikeness(described, described, by)
    apart = apart[: len(objects), len(objects) :]
    return (apart < ALIKE) & (apart == apart.min(axis=1, keepdims=True))


def assignments_for(
    objects: Sequence[Detection], cast: Cast, by: By, bin: int | None
) -> list[Assignment]:
    """One for each kind among the objects; by the model's kinds, each object is an example."""
    kinds = np.arange(len(objects)) if by == "kind" else kinds_of(objects, by)
    firsts = np.unique(kinds, return_index=True)[1]
    return [Assignment(objects[index], cast, by, bin) for index in firsts.tolist()]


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
