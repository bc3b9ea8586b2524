"""Measure what lies on the table in a photograph, with no calibration."""

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.bodies import SMALLEST
from lego_sorter.vision.colours import as_rgb, own_colour
from lego_sorter.vision.finder import Findings, find
from lego_sorter.vision.measured import MeasuredObject
from lego_sorter.vision.pieces import separate
from lego_sorter.vision.picture import Picture

WORKING_SIDE = 640  # pixels, so the narrowest object is an eightieth of the picture's longer side
LARGEST_SHARE = 0.25  # of the picture: a plain surface that fills more is a table or a sheet on it
BORDER_SHARE = 0.3  # of an outline: what runs further along the picture's edge is the surroundings
CRUMB = 0.06  # of the median object's area; a 1x1 is an eighth of a 2x4


def measure_photo(picture: Picture) -> tuple[MeasuredObject, ...]:
    """The objects from the top down, in the pixels of the picture's file."""
    shape = np.array(picture.image.shape[:2])
    size = np.maximum(np.rint(shape[::-1] * WORKING_SIDE / shape.max()), 1).astype(int)
    how = cv2.INTER_AREA if shape.max() > WORKING_SIDE else cv2.INTER_LINEAR
    image = cv2.resize(picture.image, size.tolist(), interpolation=how)
    searched = np.ones(image.shape[:2], bool)
    found = find(image, searched, LARGEST_SHARE * searched.size)
    border = masks.rim(searched)
    bodies = masks.filled(found.plain | found.faint)
    pieces = [
        (window, piece)
        for window, cluster in masks.parts(masks.closed(bodies, 5), SMALLEST, margin=6)
        for piece in separate(cluster & bodies[window], window, found)
        if _is_object(piece, window, border, found)
    ]
    least = CRUMB * np.median([piece.sum() for _, piece in pieces]) if pieces else 0
    scale = picture.scale * shape.max() / WORKING_SIDE
    return tuple(
        _measure(image, piece, window, border, found, scale)
        for window, piece in pieces
        if piece.sum() >= least
    )


def _is_object(piece: Array, window: masks.Window, border: Array, found: Findings) -> bool:
    outline = masks.rim(piece)
    if border[window][outline].mean() > BORDER_SHARE:
        return False
    sharp = cv2.dilate(found.ground.edges[window], masks.disc(2))[outline & ~border[window]]
    return bool(np.percentile(sharp, 70) > 2)


def _measure(
    image: Array, piece: Array, window: masks.Window, border: Array, found: Findings, scale: float
) -> MeasuredObject:
    contour = masks.contours(piece)[0] + (window[1].start, window[0].start)
    centre, size, angle = cv2.minAreaRect(np.float32(contour))
    solid = piece & (found.plain[window] | found.faint[window])
    outline = cv2.approxPolyDP(np.int32(contour), 0.7, True)[:, 0]
    return MeasuredObject(
        rgb=own_colour(image[window], solid if solid.any() else piece),
        table_rgb=as_rgb(np.median(found.ground.colour[window][piece], axis=0)),
        length=(max(size) + 1) * scale,
        width=(min(size) + 1) * scale,
        position=((centre[0] + 0.5) * scale - 0.5, (centre[1] + 0.5) * scale - 0.5),
        yaw=float(np.radians(angle + (90 if size[0] < size[1] else 0))),
        whole=not border[window][piece].any(),
        outline=(outline + 0.5) * scale - 0.5,
    )
