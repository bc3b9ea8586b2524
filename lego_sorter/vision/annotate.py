"""Draw what was found onto the picture it was found in."""

from collections.abc import Sequence
from unicodedata import combining, normalize

import cv2
import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, apply
from lego_sorter.cell.height_map import UNKNOWN, HeightMap
from lego_sorter.cell.layout import Table
from lego_sorter.cell.lens import Frame
from lego_sorter.vision.detection import Detection, Rgb, View

# Bright enough to carry black text. Bin n takes entry n, from the start again past the end.
BIN_COLOURS: tuple[Rgb, ...] = (
    (0, 200, 255),
    (255, 160, 0),
    (255, 110, 220),
    (120, 235, 60),
    (255, 240, 60),
    (175, 150, 255),
    (0, 230, 180),
    (255, 110, 100),
    (190, 225, 255),
    (225, 190, 140),
    (255, 200, 225),
    (170, 185, 60),
)
NO_BIN: Rgb = (255, 255, 255)
OBSTACLE: Rgb = (255, 50, 50)
UNSEEN: Rgb = (235, 80, 255)
STRIPE = 3  # pen widths
INK: Rgb = (0, 0, 0)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def bin_colour(index: int | None) -> Rgb:
    return NO_BIN if index is None else BIN_COLOURS[index % len(BIN_COLOURS)]


def size_label(item: Detection, decimals: int = 0) -> str:
    """Length, width and height in millimetres."""
    sides = (item.length, item.width, item.height)
    return "x".join(f"{side * 1000:.{decimals}f}" for side in sides)


def annotate_view(
    frame: Frame,
    view: View,
    cell: Cell,
    bins: Sequence[int | None] | None = None,
    labels: Sequence[str] | None = None,
) -> Array:
    """As `annotate`, with what is unknown in the work area hatched, the obstacles beside it, and
    each bin's label: on the bin, or at the picture's edge on the way to it.

    `bins` and `labels` are for the view's objects. A label is the object's size by default.
    """
    picture = np.array(frame.image, np.uint8, order="C")
    if view.height_map and (regions := _unknown_regions(frame, view.height_map, cell.table)):
        _hatch(picture, regions, UNSEEN)
        cv2.polylines(picture, regions, True, UNSEEN, 1, cv2.LINE_AA)
        _tag(picture, max(regions, key=cv2.contourArea), "not seen", UNSEEN)
    label_bins(picture, _bin_pixels(frame, cell), cell)
    beside = [item for item in view.beyond if item.obstacle]
    bins = [None] * len(view.objects) if bins is None else bins
    labels = list(map(size_label, view.objects)) if labels is None else labels
    return annotate(
        picture,
        [*view.objects, *beside],
        [*bins, *[None] * len(beside)],
        [*labels, *map(size_label, beside)],
    )


def annotate(
    image: Array,
    objects: Sequence[Detection],
    bins: Sequence[int | None] | None = None,
    labels: Sequence[str] | None = None,
) -> Array:
    """A copy of an RGB image, each object outlined in its bin's colour and labelled (in ASCII).

    An obstacle is hatched in red, and its label says so.
    """
    bins = [None] * len(objects) if bins is None else bins
    if labels is None:
        labels = ["" if index is None else f"bin {index}" for index in bins]
    picture = np.array(image, np.uint8, order="C")
    pen, tags = _pen(picture), []
    for item, index, label in zip(objects, bins, labels, strict=True):
        if not len(item.outline):
            continue
        outline, colour = np.rint(item.outline).astype(np.int32), bin_colour(index)
        if item.obstacle:
            colour, label = OBSTACLE, f"OBSTACLE {label}".strip()
            _hatch(picture, [outline], colour)
        cv2.polylines(picture, [outline], True, INK, pen + 2, cv2.LINE_AA)
        cv2.polylines(picture, [outline], True, colour, pen, cv2.LINE_AA)
        if label:
            tags.append((outline, label, colour))
    for outline, label, colour in tags:
        _tag(picture, outline, label, colour)
    return picture


def label_bins(picture: Array, pixels: Array, cell: Cell) -> None:
    """Write each bin's label, in its colour, at its pixel of `pixels` (n, 2) or next to that."""
    line, taken = 13 * _pen(picture), np.empty((0, 3))
    for index, pixel in enumerate(pixels):
        text = as_ascii(cell.bin_label(index))
        half = len(text) * line / 4
        x, y = np.clip(pixel, (half, 2 * line), np.subtract(picture.shape[1::-1], (half, 0)))
        step = line if y < len(picture) / 2 else -line
        while ((abs(taken[:, 0] - x) < taken[:, 2] + half) & (abs(taken[:, 1] - y) < line)).any():
            y += step
        taken = np.vstack([taken, (x, y, half)])
        _tag(picture, np.array([[x, y]], int), text, bin_colour(index))


def as_ascii(text: str) -> str:
    """OpenCV's font has no other letters. Accents are dropped, and the rest become `?`."""
    letters = (each for each in normalize("NFKD", text) if not combining(each))
    return "".join(letters).encode("ascii", "replace").decode()


def _bin_pixels(frame: Frame, cell: Cell) -> Array:
    """Where a lens with no distortion would show the bins, which may be far out of the image."""
    centres = [(*each.centre, cell.table.height + each.height) for each in cell.bins]
    optical = apply(np.linalg.inv(frame.base_from_camera), np.array(centres))
    rays = optical[:, :2] / optical[:, 2:].clip(0.01)
    return rays * frame.lens.matrix.diagonal()[:2] + frame.lens.matrix[:2, 2]


def _unknown_regions(frame: Frame, height_map: HeightMap, table: Table) -> list[Array]:
    """The outlines, in whole pixels, of the work area's unknown cells and of the gaps in them."""
    cells = np.argwhere(height_map.state == UNKNOWN)
    inside = table.work_area.depth_of(height_map.to_table(cells[:, ::-1])) > 0
    unknown = np.zeros_like(height_map.state)
    unknown[tuple(cells[inside].T)] = 1
    camera_from_base, regions = np.linalg.inv(frame.base_from_camera), []
    for contour in cv2.findContours(unknown, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        points = np.insert(height_map.to_table(contour[:, 0]), 2, table.height, axis=1)
        optical = apply(camera_from_base, points)
        if (optical[:, 2] > 0).all():
            pixels = frame.lens.project(optical).clip(-1, (frame.lens.width, frame.lens.height))
            regions.append(np.rint(pixels).astype(np.int32))
    return regions


def _hatch(picture: Array, outlines: list[Array], colour: Rgb) -> None:
    covered = np.zeros(picture.shape[:2], np.uint8)
    cv2.fillPoly(covered, outlines, 1)
    rows, columns = np.nonzero(covered)
    striped = (rows + columns) // (STRIPE * _pen(picture)) % 3 == 0
    picture[rows[striped], columns[striped]] = colour


def _pen(picture: Array) -> int:
    return max(1, round(max(picture.shape[:2]) / 640))


def _tag(picture: Array, outline: Array, text: str, colour: Rgb) -> None:
    pen = _pen(picture)
    size, stroke, pad = 0.15 + 0.16 * pen, max(1, pen // 2), pen + 1
    (width, height), _ = cv2.getTextSize(text, _FONT, size, stroke)
    middle = (outline[:, 0].min() + outline[:, 0].max()) // 2
    left = int(max(pad, min(middle - width // 2, picture.shape[1] - width - pad)))
    base = int(max(outline[:, 1].min() - 3 * pad, height + pad))
    cv2.rectangle(
        picture, (left - pad, base - height - pad), (left + width + pad, base + pad), colour, -1
    )
    cv2.putText(picture, text, (left, base), _FONT, size, INK, stroke, cv2.LINE_AA)
