"""Cut the orthophoto into one patch for each cluster of objects, and fit footprints in each."""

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

COARSE = 2  # objects are found in an orthophoto this much coarser than the one they are measured in
SIDE_FACE = 6  # coarse pixels: half of a side face, which may part a top from its shadow


def footprints_of(
    image: Array, foreground: Foreground, work_area: Array, perspective: Perspective
) -> Iterator[tuple[Patch, Footprint]]:
    """Each footprint in or near the work area, with the patch in whose pixels it is given.

    `image` is the orthophoto. `foreground` and the mask `work_area` are COARSE times smaller.
    """
    # First what colour sets apart: its shadows help to measure the rest.
    measured = [
        (patch, footprints_in(patch))
        for patch in _patches(image, foreground, work_area, perspective)
    ]
    blobs = [unmeasured_in(*each) for each in measured]
    shadow = lamp_shadow(measured) if any(blobs) else None
    for (patch, salient), unmeasured in zip(measured, blobs, strict=True):
        fits = [measure_blob(patch, blob, salient, shadow) for blob in unmeasured]
        faint = [fit for fit in fits if fit is not None]
        for footprint in with_residuals(patch, [*salient, *faint]):
            yield patch, footprint


def _patches(
    image: Array, foreground: Foreground, work_area: Array, perspective: Perspective
) -> Iterator[Patch]:
    margin = 2 * HALO + round(0.8 * perspective.height / COARSE)  # room for a shadow
    near = masks.dilated(work_area, margin)
    salient = foreground.salient | foreground.tops  # a whole heap can pass for one faint object
    occupied, covered = salient | foreground.faint, foreground.background.bare == 0
    joined = masks.closed(occupied, SIDE_FACE) & masks.eroded(covered, HALO)
    for coarse, cluster in masks.components(masks.closed(occupied, HALO) | joined, margin=margin):
        if not (cluster & occupied[coarse] & near[coarse]).any():
            continue
        rows, columns = (slice(each.start * COARSE, each.stop * COARSE) for each in coarse)
        nadir = perspective.nadir - (columns.start, rows.start)
        yield Patch(
            window=(rows, columns),
            image=image[rows, columns].astype(np.float32),
            table=cv2.resize(foreground.background.colour[coarse], None, fx=COARSE, fy=COARSE),
            salient=_fine(cluster & salient[coarse]),
            faint=_fine(cluster & foreground.faint[coarse]),
            covered=_fine(covered[coarse]),
            perspective=Perspective(nadir, perspective.spread, perspective.height),
            uneven=not foreground.contrast.even[coarse][cluster].all(),
        )


def _fine(mask: Array) -> Array:
    return mask.repeat(COARSE, axis=0).repeat(COARSE, axis=1)
