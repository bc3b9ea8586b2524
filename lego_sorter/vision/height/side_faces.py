"""Refine a cuboid's height by how wide its side faces show.

Far from below the lens a millimetre of height moves an edge by half a millimetre, which is where
a footprint needs the height most, and where the side faces give it best.
"""

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision.segmentation.background import BLACK_OFFSET
from lego_sorter.vision.segmentation.perspective import Perspective

NARROWEST_FACE = 2.0  # pixels: the two edges of a narrower one blur into each other
STEP = 0.25  # pixels between the widths that are tried
FAINTEST = 0.035  # of the level, between a side face and the top
# A stud's rim crosses a line beside the edge for a part of its length, and the edge all of it.
ALONG_THE_EDGE = 25  # the percentile of the contrast along a line that counts
EDGE_ERROR = 0.4  # pixels, a standard deviation


def side_face_height(
    image: Array, base: Array, perspective: Perspective, doubt: float
) -> float | None:
    """The height of the cuboid on the corners `base`, if a side face shows it. All in pixels.

    It lies within `doubt` of the perspective's height, and is weighed against that.
    """
    weights, heights = [(3 / doubt) ** 2], [perspective.height]
    middle = base.mean(axis=0)
    for start, end in zip(base, np.roll(base, 1, axis=0), strict=True):
        outwards = (start + end) / 2 - middle
        outwards /= np.linalg.norm(outwards)
        distance = float((perspective.nadir - start) @ outwards)
        if distance <= 0:
            continue  # it faces away from the lens
        lean = distance / (perspective.altitude - perspective.height)
        low = max((perspective.height - doubt) * lean, NARROWEST_FACE)
        widths = np.arange(low, (perspective.height + doubt) * lean, STEP)
        if len(widths) < 3 or perspective.height * lean < NARROWEST_FACE:
            continue
        along = np.linspace(0.15, 0.85, max(6, int(np.linalg.norm(end - start) / 2)))[:, None]
        foot = start + along * (end - start)
        upwards = (foot - perspective.nadir) / distance  # a pixel of the face's width
        contrast = _contrast(image, foot + widths[:, None, None] * upwards, outwards)
        best = int(contrast.argmax())
        if contrast[best] > FAINTEST and 0 < best < len(widths) - 1:
            weights.append((lean / EDGE_ERROR) ** 2)
            heights.append(perspective.altitude * widths[best] / (distance + widths[best]))
    return float(np.average(heights, weights=weights)) if len(heights) > 1 else None


def _contrast(image: Array, lines: Array, normal: Array) -> Array:
    """For each of the lines (n, points, 2), the step up in brightness that runs all along it.

    A top is lighter than its sides. A step down is the inner edge of an overturned piece's rim.
    """
    sides = [
        cv2.remap(image, np.float32(lines + way * normal), None, cv2.INTER_LINEAR).mean(axis=2)
        for way in (-0.9, 0.9)
    ]
    steps = cv2.blur(sides[0] - sides[1], (3, 1)) / (np.mean(sides) + BLACK_OFFSET)
    return np.percentile(steps, ALONG_THE_EDGE, axis=1)
