"""Whether a change in the table's look is only light, or something that lies over it."""

from itertools import combinations

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.contrast import CLIPPED, off_colour
from lego_sorter.vision.ground import Ground

REACH = 8  # pixels from an edge to the bare surface on each side of it
SHADOW_TINT = 0.2  # radians: no big shadow changes the table's colour by more
DEEPEST_SHADOW = 0.22  # of the level
SHARP = 3.6  # pixels that a step takes, blur included; the shadow of anything high is softer


def is_covered(ground: Ground, work_area: Array) -> bool:
    """Whether two bare stretches meet, in the work area, at an edge that no shadow would make."""
    count = int(ground.bare.max())
    near = [
        masks.distance_to(ground.bare == n + 1) < REACH for n in range(count if count > 1 else 0)
    ]
    for first, second in combinations(range(len(near)), 2):
        seam = near[first] & near[second] & work_area
        around = masks.grown(seam, REACH)
        sides = [around & (ground.bare == index + 1) for index in (first, second)]
        if seam.sum() > REACH**2 and not _is_shadow_edge(ground, seam, sides):
            return True
    return False


def _is_shadow_edge(ground: Ground, seam: Array, sides: list[Array]) -> bool:
    dark, lit = sorted((np.median(ground.smooth[side], axis=0) for side in sides), key=np.sum)
    off = off_colour(dark[None, None], lit[None, None])
    if np.linalg.norm(off) > SHADOW_TINT * (np.linalg.norm(dark) + 15):
        return False
    if dark.sum() < DEEPEST_SHADOW * lit.sum():
        return False
    level = ground.smooth.mean(axis=2)
    if (ground.smooth[seam] > CLIPPED).any(axis=1).mean() > 0.1 or lit.mean() - dark.mean() < 8:
        return True  # clipping cuts a penumbra short, and noise hides that of so small a step
    slope = cv2.magnitude(*(cv2.Sobel(level, -1, x, 1 - x, scale=1 / 8) for x in (0, 1)))
    step = cv2.morphologyEx(level, cv2.MORPH_GRADIENT, masks.disc(5))
    crest = seam & (slope >= 0.9 * cv2.dilate(slope, masks.disc(2)))
    return bool(not crest.any() or np.median(step[crest] / (slope[crest] + 1e-3)) > SHARP)
