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
from lego_sorter.vision.segmentation.cues import HALO, MARKED, MIN_AREA, sharpness
from lego_sorter.vision.segmentation.foreground import Foreground, segment_foreground
from lego_sorter.vision.segmentation.instances import REACH, split_instances

WORKING_SIDE = 640  # pixels, so the narrowest object is an eightieth of the picture's longer side
LARGEST_SHARE = 0.25  # of the picture: a plain surface that fills more is a table or a sheet on it
BORDER_SHARE = 0.3  # of an outline: what runs further along the picture's edge is the surroundings
CRUMB = 0.06  # of the median object's area; a 1x1 is an eighth of a 2x4


@dataclass(frozen=True, eq=False)
class _Working:
    """The picture at the size in which it is searched."""

    image: Array
    foreground: Foreground
    border: Array  # a mask of the outermost pixels
    scale: float  # the file's pixels per pixel


def measure_photo(picture: Picture) -> tuple[Detection, ...]:
    """The objects from the top down, in the pixels of the picture's file."""
    shape = np.array(picture.image.shape[:2])
    size = np.maximum(np.rint(shape[::-1] * WORKING_SIDE / shape.max()), 1).astype(int)
    how = cv2.INTER_AREA if shape.max() > WORKING_SIDE else cv2.INTER_LINEAR
    image = cv2.resize(picture.image, size.tolist(), interpolation=how)
    search_mask = np.ones(image.shape[:2], bool)
    foreground = segment_foreground(image, search_mask, LARGEST_SHARE * search_mask.size)
    working = _Working(
        image, foreground, masks.rim(search_mask), picture.scale * shape.max() / size.max()
    )
    occupied = masks.filled(foreground.salient | foreground.faint)
    instances = []
    for window, cluster in masks.components(masks.closed(occupied, REACH), MIN_AREA, REACH + 1):
        for instance in split_instances(cluster & occupied[window], window, foreground):
            if _is_on_the_table(working, instance, window):
                instances.append((instance, window))
    if not instances:
        return ()
    least = CRUMB * np.median([instance.sum() for instance, _ in instances])
    return tuple(
        _measure(working, instance, window)
        for instance, window in instances
        if instance.sum() >= least
    )


def _is_on_the_table(working: _Working, instance: Array, window: masks.Window) -> bool:
    """Whether an instance is an object, not the table's edge, the surroundings or a soft shadow."""
    foreground = working.foreground
    at_border = working.border[window][masks.rim(instance)].mean()
    if (
        at_border > BORDER_SHARE
        or sharpness(instance, foreground.background.edges[window], 70) < MARKED
    ):
        return False
    ordinary = foreground.contrast.even[window] | foreground.contrast.chromatic[window]
    return bool(not at_border or ordinary[instance].mean() > 0.5)


def _measure(working: _Working, instance: Array, window: masks.Window) -> Detection:
    """One instance's colour, size and pose, in the pixels of the picture's file."""
    foreground, scale = working.foreground, working.scale
    contour = masks.contours(_unblurred(instance, window, foreground))[0]
    contour = contour + np.array([window[1].start, window[0].start])
    box = rectangles.around(contour)
    x, y = ((box.centre + 0.5) * scale - 0.5).tolist()
    # The hole of a frame or a tyre is part of its outline, and not of its colour.
    solid = instance & foreground.salient[window]
    if solid.sum() < 0.4 * instance.sum():
        solid = instance
    outline = cv2.approxPolyDP(contour.astype(np.int32), 0.7, True)[:, 0]
    return Detection(
        rgb=own_colour(working.image[window], solid),
        table_rgb=as_rgb(np.median(foreground.background.colour[window][instance], axis=0)),
        length=float((box.size.max() + 0.5) * scale),
        width=float((box.size.min() + 0.5) * scale),
        position=(x, y),
        yaw=rectangles.yaw_of(box.long_axis),
        whole=not working.border[window][instance].any(),
        outline=(outline + 0.5) * scale - 0.5,
    )


def _unblurred(instance: Array, window: masks.Window, foreground: Foreground) -> Array:
    """The instance mask less the fringe pixels that are more background than object."""
    change = np.abs(
        foreground.background.smooth[window] - foreground.background.colour[window]
    ).sum(axis=2)
    fringe = change < 0.5 * cv2.dilate(np.where(instance, change, 0), masks.disc(HALO + 1))
    trimmed = masks.opened(instance & (~fringe | masks.eroded(instance, HALO + 1)), HALO)
    intact = len(masks.contours(trimmed)) == 1 and trimmed.sum() > instance.sum() / 2
    return trimmed if intact else instance
