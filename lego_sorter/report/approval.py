"""The picture by which an owner checks that the cell file and the real cell agree."""

import cv2
import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.layout import Area
from lego_sorter.cell.lens import Frame
from lego_sorter.vision.annotate import annotate_view, as_ascii, size_label
from lego_sorter.vision.detection import View

AREA_COLOUR, RIM_COLOUR = (0, 255, 120), (255, 200, 0)


def approval_picture(cell: Cell, frame: Frame, view: View) -> Array:
    """The objects with their sizes, and where the file puts the work area and the bins' rims."""
    labels = [f"{size_label(each, decimals=1)} mm" for each in view.objects]
    picture = annotate_view(frame, view, cell, labels=labels)
    _draw(picture, frame, cell.table.work_area, cell.table.height, "work area", AREA_COLOUR)
    for index, container in enumerate(cell.bins):
        rim = cell.table.height + container.height
        _draw(picture, frame, container, rim, as_ascii(cell.bin_label(index)), RIM_COLOUR)
    return picture


def _draw(
    picture: Array, frame: Frame, area: Area, height: float, name: str, colour: tuple[int, ...]
) -> None:
    pixels, seen = frame.pixels_of(area.edge(height, 100))
    pixels = np.rint(pixels[seen]).astype(int)
    for dot in pixels.tolist():
        cv2.circle(picture, dot, 2, colour, cv2.FILLED, cv2.LINE_AA)
    if len(pixels):
        x = int(np.clip(pixels[:, 0].min() + 8, 0, frame.lens.width - 13 * len(name)))
        at = (x, int(pixels[:, 1].min() + 24))
        for ink, stroke in (((0, 0, 0), 4), (colour, 2)):
            cv2.putText(picture, name, at, cv2.FONT_HERSHEY_SIMPLEX, 0.7, ink, stroke, cv2.LINE_AA)
