"""Measure what lies on the table in a photograph, with no calibration."""

import cv2
import numpy as np

from lego_sorter.vision.finder import find_regions
from lego_sorter.vision.measured import MeasuredObject
from lego_sorter.vision.picture import Picture


def measure_photo(picture: Picture) -> tuple[MeasuredObject, ...]:
    objects = []
    for region in find_regions(picture.image, np.ones(picture.image.shape[:2], bool), 900):
        centre, size, _ = cv2.minAreaRect(np.float32(region.outline))
        objects.append(
            MeasuredObject(
                region.rgb, region.table_rgb, max(size), min(size), centre, outline=region.outline
            )
        )
    return tuple(objects)
