"""Dense disparities between two views, for a pile, which has edges all over and no one height."""

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision.height.stereo_pair import StereoPair

BLOCK = 7  # pixels: a stud's width
BELOW = 2  # pixels of disparity that are tried below the table's
SMOOTH, STEP = 8, 48  # OpenCV's two penalties, for each sample in a block
UNIQUE, SPECKLE = 8, 150  # percent by which a match must lead, and the fewest pixels that agree
SUBPIXELS = 16


def dense_disparities(pair: StereoPair, where: Array, reach: float) -> Array:
    """By semi-global matching, in pixels up to `reach`; NaN outside the mask, and if unmatched."""
    count = 16 * int(np.ceil((reach + BELOW) / 16))
    # The matcher wants a raised thing to move to the left, and room there to search.
    axes = np.array([-pair.direction, (pair.direction[1], -pair.direction[0])])
    turned = np.argwhere(where)[:, ::-1] @ axes.T
    low = turned.min(axis=0) - (count + BLOCK, BLOCK)
    size = (turned.max(axis=0) + BLOCK + BELOW - low).astype(int).tolist()
    matrix = np.column_stack([axes, -low])
    left, right = (cv2.warpAffine(image, matrix, size) for image in (pair.main, pair.side))
    samples = 3 * BLOCK**2
    matcher = cv2.StereoSGBM_create(
        -BELOW,
        count,
        BLOCK,
        P1=SMOOTH * samples,
        P2=STEP * samples,
        disp12MaxDiff=2,
        uniquenessRatio=UNIQUE,
        speckleWindowSize=SPECKLE,
        speckleRange=2,
    )
    found = matcher.compute(left, right).astype(np.float32) / SUBPIXELS
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    found = cv2.warpAffine(found, matrix, where.shape[::-1], flags=flags)
    return np.where(where & pair.shared & (found >= -BELOW), found.clip(0), np.nan)
