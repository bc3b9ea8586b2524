"""Find the things that lie on a table, in any picture of it."""

from dataclasses import dataclass

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision.measured import Rgb


@dataclass(frozen=True, eq=False)
class Region:
    outline: Array
    rgb: Rgb
    table_rgb: Rgb
    cut: bool


def find_regions(image: Array, searched: Array, smallest: float) -> list[Region]:
    logs = np.log(cv2.GaussianBlur(image, (3, 3), 0).astype(np.float32) + 12)
    table = cv2.medianBlur(cv2.resize(image, None, fx=1 / 8, fy=1 / 8), 31)
    table = cv2.resize(table, image.shape[1::-1])
    ratio = logs - np.log(table.astype(np.float32) + 12)
    level = ratio.mean(axis=2)
    mask = ((np.ptp(ratio, axis=2) > 0.3) | (level > 0.25) | (level < -0.7)) & searched
    inner = cv2.erode(searched.view(np.uint8), np.ones((3, 3)), borderValue=0)
    regions = []
    for contour in cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, 1)[0]:
        if cv2.contourArea(contour) >= smallest:
            inside = cv2.drawContours(np.zeros_like(inner), [contour], 0, 1, -1).view(bool)
            rgb, beside = (np.median(each[inside], axis=0).astype(int) for each in (image, table))
            cut = not inner[inside].all()
            regions.append(
                Region(
                    contour[:, 0].astype(float), tuple(rgb.tolist()), tuple(beside.tolist()), cut
                )
            )
    return regions
