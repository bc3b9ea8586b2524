"""Find what is so big and plain that the background model takes it for table: a sheet, an arm."""

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.segmentation.background import BLACK_OFFSET, Background, gradient_magnitude
from lego_sorter.vision.segmentation.contrast import CLIPPED, chroma_residual

REACH = 8  # pixels from an edge to the bare surface on each side of it
SHADOW_TINT = 0.16  # radians: no big shadow changes the table's colour by more
DEEPEST_SHADOW = 0.1  # of the level
SHARP = 3.6  # pixels that a step takes, blur included; the shadow of anything high is softer
RAISED_EDGE = 0.3  # of a region's edge: a plain top shows its height only there, and only in part


def covers_in(
    background: Background, work_area: Array, recognised: Array, vetoed: Array, shaded: Array
) -> Array:
    """A mask of the background regions in the work area that are not the table.

    The biggest is the table, and so is whatever differs from it only as a shadow does. The mask
    `recognised` shows the table's grain, `vetoed` is raised or hides it, and `shaded` is within
    reach of the bins' sharp shadows.
    """
    regions = [background.bare == index + 1 for index in range(int(background.bare.max()))]
    regions = [region for region in regions if (region & work_area).sum() > REACH**2]
    regions.sort(key=lambda region: -(region & work_area & ~vetoed).sum())
    tables, covers = np.zeros((2, *work_area.shape), bool)
    for region in regions:
        if vetoed[region].mean() > 0.5 or (
            tables.any()
            and recognised[region].mean() < 0.5
            and _stands_out(background, region, tables, vetoed, shaded)
        ):
            covers |= region
        else:
            tables |= region
    return covers


def _stands_out(
    background: Background, region: Array, tables: Array, vetoed: Array, shaded: Array
) -> bool:
    """Whether a region differs from the table in a way that no shadow would."""
    to_region, to_tables = masks.distance_to(region), masks.distance_to(tables)
    rim = masks.rim(region)
    reach = max(REACH, float(np.percentile(to_tables[rim], 25)) + 2)
    rim &= to_tables < 2 * reach
    if not rim.any():
        return False
    if masks.dilated(vetoed, REACH)[rim].mean() > RAISED_EDGE:
        return True
    sides = region & (to_tables < 2 * reach), tables & (to_region < 2 * reach)
    dark, lit = sorted((np.median(background.smooth[side], axis=0) for side in sides), key=np.sum)
    off = chroma_residual(dark[None, None], lit[None, None])
    if lit.max() < CLIPPED and np.linalg.norm(off) > SHADOW_TINT * (
        np.linalg.norm(dark) + BLACK_OFFSET
    ):
        return True
    if dark.sum() < DEEPEST_SHADOW * lit.sum():
        return True
    seam = (to_region < reach) & (to_tables < reach) & ~shaded
    # Clipping cuts a penumbra short, and noise hides that of a small step.
    if lit.min() >= CLIPPED or lit.mean() - dark.mean() < 8 or seam.sum() < 4 * REACH**2:
        return False
    return _step_width(background.smooth[..., lit.argmin()], seam) < SHARP


def _step_width(level: Array, seam: Array) -> float:
    """The pixels that the step in brightness takes, typically, along a seam."""
    slope = gradient_magnitude(level)
    step = cv2.morphologyEx(level, cv2.MORPH_GRADIENT, masks.disc(5))
    crest = seam & (slope >= 0.9 * cv2.dilate(slope, masks.disc(2))) & (step > 8)
    return float(np.median(step[crest] / (slope[crest] + 1e-3))) if crest.any() else np.inf
