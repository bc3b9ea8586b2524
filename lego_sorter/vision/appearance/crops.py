"""The square picture of one object, from which a model can describe it later."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.detection import Appearance, Detection

CROP_PATCHES = 16  # along a side
CROP_PIXELS = (32, 224)  # along a side: it keeps the image's own scale between these
ROOM = 1.15  # the crop's side over the object's length
QUALITY = 92


def with_crops(image: Array, objects: Sequence[Detection]) -> tuple[Detection, ...]:
    """With a crop for each but the obstacles. The outlines are in the image's pixels."""
    return tuple(
        item
        if item.obstacle or len(item.outline) < 3
        else replace(item, appearance=crop_of(image, item.outline))
        for item in objects
    )


def crop_of(image: Array, outline: Array) -> Appearance:
    """With the long side level. `outline` (n, 2) is in the pixels of the RGB image."""
    centre, (along, across), degrees = cv2.minAreaRect(np.float32(outline))
    side = ROOM * max(along, across, 2)
    pixels = int(np.clip(side, *CROP_PIXELS))
    oversampled = max(pixels, min(round(side), 4 * pixels))  # a warp alone would alias
    turn = cv2.getRotationMatrix2D(centre, degrees + 90 * (across > along), oversampled / side)
    turn[:, 2] += (oversampled - 1) / 2 - np.array(centre)
    size = (oversampled, oversampled)
    crop = cv2.warpAffine(image, turn, size, None, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
    crop = cv2.resize(crop, (pixels, pixels), interpolation=cv2.INTER_AREA)
    inside = masks.rasterised(size, outline @ turn[:, :2].T + turn[:, 2]) * np.uint8(255)
    cover = cv2.resize(inside, (CROP_PATCHES,) * 2, interpolation=cv2.INTER_AREA)
    jpeg = cv2.imencode(".jpg", crop[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, QUALITY))[1]
    return Appearance(jpeg.tobytes(), cover.tobytes())
