"""Cut a map of the table into windows, one around each cluster of objects, and measure in them."""

from collections.abc import Iterator

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.fitting.footprints import Footprint
from lego_sorter.vision.fitting.high_contrast import footprints_in
from lego_sorter.vision.fitting.low_contrast import lamp_shadow, measure_blob, unmeasured_in
from lego_sorter.vision.fitting.residuals import with_residuals
from lego_sorter.vision.segmentation.cues import HALO
from lego_sorter.vision.segmentation.foreground import Foreground
from lego_sorter.vision.segmentation.patch import Patch
from lego_sorter.vision.segmentation.perspective import Perspective

COARSE = 2  # objects are found in a map this much coarser than the one they are measured in
SIDE_FACE = 6  # coarse pixels: half of a side face, which may part a top from its shadow


def footprints_of(
    image: Array, found: Foreground, work_area: Array, view: Perspective
) -> Iterator[tuple[Patch, Footprint]]:
    """Every object in or near the work area. It and `found` are at the coarse scale."""
    # First what colour sets apart: its shadows help to measure the rest.
    measured = [(patch, footprints_in(patch)) for patch in _patches(image, found, work_area, view)]
    blobs = [unmeasured_in(*each) for each in measured]
    shadow = lamp_shadow(measured) if any(blobs) else None
    for (patch, plain), unmeasured in zip(measured, blobs, strict=True):
        fits = [measure_blob(patch, blob, plain, shadow) for blob in unmeasured]
        faint = [fit for fit in fits if fit is not None]
        for footprint in with_residuals(patch, [*plain, *faint]):
            yield patch, footprint


def _patches(
    image: Array, found: Foreground, work_area: Array, view: Perspective
) -> Iterator[Patch]:
    margin = 2 * HALO + round(0.8 * view.height / COARSE)  # room for a shadow
    near = masks.grown(work_area, margin)
    plain = found.plain | found.tops  # a whole heap can pass for one faint object
    bodies, covered = plain | found.faint, found.ground.bare == 0
    joined = masks.closed(bodies, SIDE_FACE) & masks.shrunk(covered, HALO)
    for coarse, cluster in masks.parts(masks.closed(bodies, HALO) | joined, margin=margin):
        if not (cluster & bodies[coarse] & near[coarse]).any():
            continue
        rows, columns = (slice(each.start * COARSE, each.stop * COARSE) for each in coarse)
        nadir = view.nadir - (columns.start, rows.start)
        yield Patch(
            window=(rows, columns),
            image=image[rows, columns].astype(np.float32),
            table=cv2.resize(found.ground.colour[coarse], None, fx=COARSE, fy=COARSE),
            plain=_fine(cluster & plain[coarse]),
            faint=_fine(cluster & found.faint[coarse]),
            covered=_fine(covered[coarse]),
            view=Perspective(nadir, view.spread, view.height),
            uneven=not found.contrast.even[coarse][cluster].all(),
        )


def _fine(mask: Array) -> Array:
    return mask.repeat(COARSE, axis=0).repeat(COARSE, axis=1)
