"""Find and measure the objects whose hue is the table's, by their relief, height and edges."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.appearance.studs import repeats
from lego_sorter.vision.fitting.cuboid import Studs, fit_top
from lego_sorter.vision.fitting.footprints import Footprint, as_clump, as_cuboid, union_mask
from lego_sorter.vision.fitting.rectangles import Rectangle
from lego_sorter.vision.segmentation.patch import STUD, Patch

# What a pixel of a top face gains, in pixels of edge: with studs or height, and with neither.
LIKELY, UNLIKELY = 0.06, -0.04
TAKEN = -0.5  # where another object shows
SPILL = 10  # pixels by which an object's height, or the grain that it hides, seems to spread
OUTLINED = 0.4  # of a top's outline has an edge, at least
STUD_MARKS = 0.02  # of a top, at least, if it has studs
STUD_PITCH = 0.008  # metres
DUPLO_FROM = 0.015  # metres of height
MOST_TRIES = 40  # in one patch


def faint_footprints(patch: Patch, found: Sequence[Footprint]) -> list[Footprint]:
    """A cuboid for each seed that `found` does not explain, or a clump if none fits."""
    footprints, tried = list(found), np.zeros_like(patch.salient)
    for _ in range(MOST_TRIES):
        taken = union_mask(footprints, patch)
        studded = masks.opened(patch.studded & ~masks.dilated(taken, 3) & ~tried, 3)
        raised = masks.opened(patch.vetoed & ~masks.dilated(taken, SPILL) & ~tried, 3)
        seeds = list(masks.component_masks(studded | raised, STUD**2 / 4))
        if not seeds:
            break
        seed = max(seeds, key=np.count_nonzero)
        tried |= masks.dilated(seed, 1)
        cuboid = cuboid_at(patch, seed, taken)
        if cuboid is None:
            if _is_sure(seed & raised, seed & studded):
                footprints.append(_clump_around(patch, seed, taken))
            continue
        beside = masks.opened(seed & studded & ~masks.dilated(cuboid.silhouette, 3), 3)
        beside |= masks.opened(seed & raised & ~masks.dilated(cuboid.silhouette, SPILL), 3)
        if beside.sum() > STUD**2 / 2:  # several that touch, or one that is no plain cuboid
            cuboid = _clump_around(patch, seed | cuboid.silhouette, taken)
        footprints.append(cuboid)
    return footprints[len(found) :]


def cuboid_at(patch: Patch, seed: Array, taken: Array, plain: bool = False) -> Footprint | None:
    """The cuboid whose top lies at the mask `seed`, clear of `taken`.

    Unless the seed is `plain` to see, the top must prove by studs or height that it is no shadow.
    """
    height = patch.height_of(masks.hull(seed))
    perspective = patch.at(height.value).perspective if height else patch.perspective
    scale = 2 if height and height.value > DUPLO_FROM else 1
    studs = masks.opened(patch.studded & ~taken, 3)
    studded = bool((studs & seed).sum() > STUD**2 / 4)
    likely = (
        seed
        if plain
        else masks.dilated(masks.closed(studs, 8), 2)
        if studded and scale == 1
        else patch.vetoed | studs
    )
    evidence = np.where(likely, np.float32(LIKELY), np.float32(UNLIKELY))
    evidence[masks.eroded(taken, 1)] = TAKEN
    lattice = Studs(STUD_PITCH / patch.pitch * perspective.spread, studded, scale)
    top = fit_top(patch.image, evidence, seed, perspective, lattice)
    if top and not studded:
        step = scale * lattice.pitch * top.rectangle.long_axis
        if studded := repeats(patch.image, _inner(top.rectangle, seed), step):
            top = fit_top(patch.image, evidence, seed, perspective, replace(lattice, seen=True))
    if top is None or top.outlined < OUTLINED or top.score < 0:
        return None
    inner = _inner(top.rectangle, seed)
    if not (inner & seed).any():
        return None
    raised = patch.vetoed & ~masks.dilated(taken, SPILL)
    proven = patch.marks[inner].mean() > STUD_MARKS or raised[inner].mean() > 0.4
    return as_cuboid(patch, top.rectangle) if plain or proven else None


def _inner(top: Rectangle, like: Array) -> Array:
    """A mask of a top face, less the blur of its edges."""
    return masks.rasterised(like.shape, top.moved(np.full(4, -2.5)).corners)


def _is_sure(raised: Array, studded: Array) -> bool:
    """Whether a seed is too big to be noise, or the tips of shadows."""
    return bool(raised.sum() > STUD**2 / 2 or studded.sum() > 1.5 * STUD**2)


def _clump_around(patch: Patch, seed: Array, taken: Array) -> Footprint:
    """With its bays closed, since one in so faint an outline may be a top that does not show."""
    closed = masks.dilated(masks.closed(seed, round(STUD)), 3)
    silhouette = masks.filled(closed & ~masks.eroded(taken, 1)) | seed
    height = patch.height_of(silhouette)
    perspective = patch.at(height.value).perspective if height else patch.perspective
    return as_clump(silhouette | perspective.lowered_mask(silhouette), silhouette, height)
