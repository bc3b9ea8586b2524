"""Find and measure the objects whose hue is the table's, by their relief, height and edges."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.appearance.studs import STUD_PITCH, repeats
from lego_sorter.vision.fitting.cuboid import Studs, fit_top
from lego_sorter.vision.fitting.footprints import Footprint, as_clump, as_cuboid, union_mask
from lego_sorter.vision.fitting.rectangles import Rectangle
from lego_sorter.vision.segmentation.background import BLACK_OFFSET, level_of
from lego_sorter.vision.segmentation.patch import STUD, Patch

# What a pixel of a top face gains, in pixels of edge: with studs or height, and with neither.
LIKELY, UNLIKELY = 0.06, -0.02
# What a pixel of its side gains if the length is of whole studs, by how surely it has any.
UNMARKED, MARKED, RECURRING = 0.2, 0.8, 2.0
ANOTHER_FACE, OTHER_SHADE = -0.12, 0.35  # where the level is off the studded top's by this share
TAKEN = -0.5  # where another object shows
SPILL = 10  # pixels by which an object's height, or the grain that it hides, seems to spread
OUTLINED = 0.4  # of a top's outline has an edge, at least
STUD_MARKS = 0.02  # of a top, at least, if it has studs
DUPLO_FROM = 0.015  # metres of height
SURELY_RAISED = 0.005  # metres, for a top that touches nothing
AROUND, LONGEST_STRAY = 22, 180  # pixels: searched around a seed, and the longest piece's shadow
MOST_TRIES = 40  # in one patch


def faint_footprints(patch: Patch, found: Sequence[Footprint]) -> list[Footprint]:
    """A cuboid for each seed that `found` does not explain, or a clump if none fits."""
    footprints, tried = list(found), np.zeros_like(patch.salient)
    for _ in range(MOST_TRIES):
        taken = union_mask(footprints, patch)
        studded = masks.opened(patch.studded & ~masks.dilated(taken, 3) & ~tried, 3)
        raised = masks.opened(patch.vetoed & ~_spill(footprints, patch) & ~tried, 3)
        seeds = list(masks.component_masks(studded | raised, STUD**2 / 4))
        if not seeds:
            break
        seed = max(seeds, key=np.count_nonzero)
        tried |= masks.dilated(seed, 1)
        cuboid = cuboid_at(patch, seed, taken)
        if cuboid is None:
            if _is_sure(patch, seed & raised, seed & studded):
                footprints.append(_clump_around(patch, seed, taken))
            continue
        beside = masks.opened(seed & studded & ~masks.dilated(cuboid.silhouette, 3), 3)
        beside |= masks.opened(seed & raised & ~masks.dilated(cuboid.silhouette, SPILL), 3)
        if beside.sum() > STUD**2 / 2:  # several that touch, or one that is no plain cuboid
            cuboid = _clump_around(patch, seed | cuboid.silhouette, taken)
        footprints.append(cuboid)
    # A shadow begins at what casts it, so one that touches nothing known is of a faint object.
    known = masks.dilated(union_mask(footprints, patch), 5)
    strays = masks.closed(patch.differs & ~masks.reached_from(known, patch.differs), 5)
    for stray in masks.component_masks(masks.opened(strays, 1), STUD**2 / 3):
        if np.ptp(np.argwhere(stray), axis=0).max() > LONGEST_STRAY:
            continue
        if cuboid := cuboid_at(patch, masks.hull(stray), union_mask(footprints, patch)):
            footprints.append(cuboid)
    return footprints[len(found) :]


def cuboid_at(patch: Patch, seed: Array, taken: Array, plain: bool = False) -> Footprint | None:
    """The cuboid whose top lies at the mask `seed`, clear of `taken`.

    Unless the seed is `plain` to see, the top must prove by studs or height that it is no shadow.
    """
    near = masks.distance_to(seed) < LONGEST_STRAY / 2
    extent = seed | masks.reached_from(
        masks.dilated(seed, 3), masks.closed(patch.differs, 3) & near & ~taken
    )
    left, top, width, height = cv2.boundingRect(extent.view(np.uint8))
    window = np.s_[
        max(top - AROUND, 0) : top + height + AROUND, max(left - AROUND, 0) : left + width + AROUND
    ]
    cuboid = _cuboid(patch.cropped(window), seed[window].copy(), taken[window].copy(), plain)
    return cuboid and cuboid.uncropped(window, seed.shape)


def _cuboid(patch: Patch, seed: Array, taken: Array, plain: bool) -> Footprint | None:
    height = patch.height_of(masks.hull(seed))
    perspective = patch.seen_at(height)
    scale = 2 if height and height.value > DUPLO_FROM else 1
    studs = masks.opened(patch.studded & ~taken, 3)
    studded = bool((studs & seed).sum() > STUD**2 / 4)
    # Where studs do not show, that a pixel has none says little.
    evidence = np.full(seed.shape, UNLIKELY if studded else UNLIKELY / 4, np.float32)
    evidence[patch.vetoed | seed] = 0
    if plain:
        evidence[seed] = LIKELY
    elif not studded:
        evidence[patch.vetoed] = LIKELY / 2
    if studded and not patch.uneven:
        evidence[_unlike(patch.image, studs & seed)] = ANOTHER_FACE
    evidence[masks.eroded(taken, 1)] = TAKEN
    lattice = Studs(
        STUD_PITCH / patch.pitch * perspective.spread,
        MARKED if studded else UNMARKED,
        patch.marks & ~taken,
        scale,
    )
    top = fit_top(patch.image, evidence, seed, perspective, lattice)
    if top is None:
        return None
    step = scale * lattice.pitch * top.rectangle.long_axis
    recurring = repeats(patch.image, _inner(top.rectangle, seed), step)
    if recurring and not _is_whole(top.rectangle, lattice.pitch):
        top = fit_top(patch.image, evidence, seed, perspective, replace(lattice, whole=RECURRING))
    if top is None or top.outlined < OUTLINED or top.score < 0:
        return None
    inner = _inner(top.rectangle, seed)
    if not (inner & seed).any():
        return None
    spill = masks.dilated(taken, SPILL)
    raised = patch.vetoed & ~spill
    cuboid = as_cuboid(patch, top.rectangle)
    alone = not spill[inner].any()
    proofs = (
        plain,
        patch.marks[inner].mean() > STUD_MARKS,
        recurring,
        raised[inner].mean() > 0.4,
        alone and cuboid.height and cuboid.height.value > SURELY_RAISED,
    )
    return cuboid if any(proofs) else None


def _unlike(image: Array, top: Array) -> Array:
    """A mask of the broad parts that are far darker or lighter than a top: sides and shadows."""
    level = level_of(image) + BLACK_OFFSET
    return masks.eroded(np.abs(np.log(level / np.median(level[top]))) > OTHER_SHADE, 3)


def _is_whole(top: Rectangle, pitch: float) -> bool:
    """Whether both sides are a whole number of studs long."""
    return bool((np.abs(top.size - pitch * np.rint(top.size / pitch)) < 1.5).all())


def _inner(top: Rectangle, like: Array) -> Array:
    """A mask of a top face, less the blur of its edges."""
    return masks.rasterised(like.shape, top.moved(np.full(4, -2.5)).corners)


def _spill(footprints: Sequence[Footprint], patch: Patch) -> Array:
    """A mask of where these objects account for what is raised, or hides the grain."""
    high = [each for each in footprints if each.height and each.height.value > DUPLO_FROM]
    spill = masks.dilated(union_mask(footprints, patch), SPILL)
    return spill | masks.dilated(union_mask(high, patch), 2 * SPILL) if high else spill


def _is_sure(patch: Patch, raised: Array, studded: Array) -> bool:
    """Whether a seed is too big to be noise, or the tips of shadows."""
    if studded.sum() > 1.5 * STUD**2:
        return True
    if raised.sum() <= STUD**2 / 2:
        return False
    height = patch.height_of(raised)
    if height and height.value > SURELY_RAISED:
        return True
    # Noise drowns the grain within a deep shadow, and glare does where there is no edge at all.
    near = masks.dilated(raised, SPILL)
    return bool(patch.differs[raised].mean() < 0.9 and (patch.differs | patch.marks)[near].any())


def _clump_around(patch: Patch, seed: Array, taken: Array) -> Footprint:
    """With its bays closed, since one in so faint an outline may be a top that does not show."""
    closed = masks.dilated(masks.closed(seed, round(STUD)), 3)
    silhouette = masks.filled(closed & ~masks.eroded(taken, 1)) | seed
    height = patch.height_of(silhouette)
    perspective = patch.seen_at(height)
    return as_clump(silhouette | perspective.lowered_mask(silhouette), silhouette, height)
