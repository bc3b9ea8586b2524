"""Small pictures, for the pages and the console."""

import io
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

from lego_sorter.cell.geometry import Array

THUMBNAIL_PIXELS = 96
PICTURE_PIXELS = 1400


def jpeg(image: Array, longest: int = PICTURE_PIXELS) -> bytes:
    picture, encoded = Image.fromarray(image), io.BytesIO()
    picture.thumbnail((longest, longest))
    picture.save(encoded, "JPEG", quality=85)
    return encoded.getvalue()


def squares_around(image: Array, outlines: Sequence[Array]) -> list[Array]:
    """At one scale for all objects but the largest, so that sizes compare."""
    sides = [float(np.ptp(outline, axis=0).max()) for outline in outlines]
    usual = np.percentile(sides, 90) if sides else 0
    squares = []
    for outline, side in zip(outlines, sides, strict=True):
        size = int(1.2 * max(side, usual)) + 4
        centre = (outline.min(axis=0) + outline.max(axis=0)) / 2
        squares.append(cv2.getRectSubPix(image, (size, size), tuple(map(float, centre))))
    return squares
