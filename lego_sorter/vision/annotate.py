"""Draw what was found onto the picture it was found in."""

from collections.abc import Sequence

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision.detection import Detection, Rgb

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
INK: Rgb = (0, 0, 0)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def bin_colour(index: int | None) -> Rgb:
    return NO_BIN if index is None else BIN_COLOURS[index % len(BIN_COLOURS)]


def annotate(
    image: Array,
    objects: Sequence[Detection],
    bins: Sequence[int | None] | None = None,
    labels: Sequence[str] | None = None,
) -> Array:
    """A copy of an RGB image, each object outlined in its bin's colour and labelled (in ASCII)."""
    bins = [None] * len(objects) if bins is None else bins
    if labels is None:
        labels = ["" if index is None else f"bin {index}" for index in bins]
    colours = list(map(bin_colour, bins))
    picture = np.array(image, np.uint8, order="C")
    pen = max(1, round(max(picture.shape[:2]) / 640))
    drawn = [
        (np.rint(item.outline).astype(np.int32), colour, label)
        for item, colour, label in zip(objects, colours, labels, strict=True)
        if len(item.outline)
    ]
    for outline, colour, _ in drawn:
        cv2.polylines(picture, [outline], True, INK, pen + 2, cv2.LINE_AA)
        cv2.polylines(picture, [outline], True, colour, pen, cv2.LINE_AA)
    for outline, colour, label in drawn:
        if label:
            _tag(picture, outline, label, colour, pen)
    return picture


def _tag(picture: Array, outline: Array, text: str, colour: Rgb, pen: int) -> None:
    size, stroke, pad = 0.15 + 0.16 * pen, max(1, pen // 2), pen + 1
    (width, height), _ = cv2.getTextSize(text, _FONT, size, stroke)
    middle = (outline[:, 0].min() + outline[:, 0].max()) // 2
    left = int(max(pad, min(middle - width // 2, picture.shape[1] - width - pad)))
    base = int(max(outline[:, 1].min() - 3 * pad, height + pad))
    cv2.rectangle(
        picture, (left - pad, base - height - pad), (left + width + pad, base + pad), colour, -1
    )
    cv2.putText(picture, text, (left, base), _FONT, size, INK, stroke, cv2.LINE_AA)
