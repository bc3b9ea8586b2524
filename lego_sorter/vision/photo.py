"""Measure what lies on the table in a photograph, with no calibration."""

from dataclasses import dataclass

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.appearance.colour import as_rgb, own_colour
from lego_sorter.vision.detection import Detection
from lego_sorter.vision.fitting import rectangles
from lego_sorter.vision.image_file import Picture
from lego_sorter.vision.segmentation.cues import HALO, MARKED, SMALLEST, sharpness
from lego_sorter.vision.segmentation.foreground import Foreground, find
from lego_sorter.vision.segmentation.instances import REACH, separate

WORKING_SIDE = 640  # pixels, so the narrowest object is an eightieth of the picture's longer side
LARGEST_SHARE = 0.25  # of the picture: a plain surface that fills more is a table or a sheet on it
BORDER_SHARE = 0.3  # of an outline: what runs further along the picture's edge is the surroundings
CRUMB = 0.06  # of the median object's area; a 1x1 is an eighth of a 2x4


@dataclass(frozen=True, eq=False)
class _Working:
    """The picture at the size in which it is searched."""

    image: Array
    found: Foreground
    border: Array  # a mask of the outermost pixels
    scale: float  # the file's pixels per pixel


def measure_photo(picture: Picture) -> tuple[Detection, ...]:
    """The objects from the top down, in the pixels of the picture's file."""
    shape = np.array(picture.image.shape[:2])
    size = np.maximum(np.rint(shape[::-1] * WORKING_SIDE / shape.max()), 1).astype(int)
    how = cv2.INTER_AREA if shape.max() > WORKING_SIDE else cv2.INTER_LINEAR
    image = cv2.resize(picture.image, size.tolist(), interpolation=how)
    searched = np.ones(image.shape[:2], bool)
    found = find(image, searched, LARGEST_SHARE * searched.size)
    working = _Working(image, found, masks.rim(searched), picture.scale * shape.max() / size.max())
    bodies = masks.filled(found.plain | found.faint)
    pieces = []
    for window, cluster in masks.parts(masks.closed(bodies, REACH), SMALLEST, REACH + 1):
        for piece in separate(cluster & bodies[window], window, found):
            if _is_on_the_table(working, piece, window):
                pieces.append((piece, window))
    if not pieces:
        return ()
    least = CRUMB * np.median([piece.sum() for piece, _ in pieces])
    return tuple(
        _measure(working, piece, window) for piece, window in pieces if piece.sum() >= least
    )


def _is_on_the_table(working: _Working, piece: Array, window: masks.Window) -> bool:
    """Rather than the table's edge, what lies beyond it, or a soft shadow."""
    found = working.found
    at_border = working.border[window][masks.rim(piece)].mean()
    if at_border > BORDER_SHARE or sharpness(piece, found.ground.edges[window], 70) < MARKED:
        return False
    ordinary = found.contrast.even[window] | found.contrast.vivid[window]
    return bool(not at_border or ordinary[piece].mean() > 0.5)


def _measure(working: _Working, piece: Array, window: masks.Window) -> Detection:
    found, scale = working.found, working.scale
    contour = masks.contours(_unblurred(piece, window, found))[0]
    contour = contour + np.array([window[1].start, window[0].start])
    box = rectangles.around(contour)
    x, y = ((box.centre + 0.5) * scale - 0.5).tolist()
    # The hole of a frame or a tyre is part of its outline, and not of its colour.
    solid = piece & found.plain[window]
    if solid.sum() < 0.4 * piece.sum():
        solid = piece
    outline = cv2.approxPolyDP(contour.astype(np.int32), 0.7, True)[:, 0]
    return Detection(
        rgb=own_colour(working.image[window], solid),
        table_rgb=as_rgb(np.median(found.ground.colour[window][piece], axis=0)),
        length=float((box.size.max() + 0.5) * scale),
        width=float((box.size.min() + 0.5) * scale),
        position=(x, y),
        yaw=rectangles.yaw_of(box.long_axis),
        whole=not working.border[window][piece].any(),
        outline=(outline + 0.5) * scale - 0.5,
    )


def _unblurred(piece: Array, window: masks.Window, found: Foreground) -> Array:
    """The piece less the part of its fringe that is more table than object."""
    change = np.abs(found.ground.smooth[window] - found.ground.colour[window]).sum(axis=2)
    fringe = change < 0.5 * cv2.dilate(np.where(piece, change, 0), masks.disc(HALO + 1))
    trimmed = masks.opened(piece & (~fringe | masks.shrunk(piece, HALO + 1)), HALO)
    intact = len(masks.contours(trimmed)) == 1 and trimmed.sum() > piece.sum() / 2
    return trimmed if intact else piece
