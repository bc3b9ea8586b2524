"""Measure what lies on the table in a photograph, with no calibration."""

from dataclasses import dataclass, replace
from itertools import compress

import cv2
import numpy as np

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.appearance.colour import as_rgb, own_colour
from lego_sorter.vision.appearance.crops import crop_of
from lego_sorter.vision.detection import Detection
from lego_sorter.vision.fitting import rectangles
from lego_sorter.vision.image_file import Picture
from lego_sorter.vision.model.novelty import novelty
from lego_sorter.vision.segmentation.changes import changed
from lego_sorter.vision.segmentation.cues import HALO, MARKED, MIN_AREA, sharpness
from lego_sorter.vision.segmentation.foreground import Foreground, segment_foreground
from lego_sorter.vision.segmentation.hues import split_by_hue
from lego_sorter.vision.segmentation.instances import REACH, split_instances
from lego_sorter.vision.segmentation.marks import Instance, are_marks
from lego_sorter.vision.segmentation.watershed import compact_lobes

WORKING_SIDE = 640  # pixels, so the narrowest object is an eightieth of the picture's longer side
LARGEST_SHARE = 0.25  # of the picture: a plain surface that fills more is a table or a sheet on it
BORDER_SHARE = 0.3  # of an outline: what runs further along the picture's edge is the surroundings
SPECKS = 100  # times smaller than the largest object, from which specks are no guide to the rest
PART, FEW = 0.4, 3  # of the usual object's area in a part, if there are more objects than that
MODEL_BLUR = 14  # pixels around an object, in which the model still sees it
UNLIKE, SURELY_UNLIKE, NO_SHADOW = 0.25, 0.45, 0.6  # the model's distances from the bare table
CRUMB = 0.06  # of the median object's area; a 1x1 is an eighth of a 2x4


@dataclass(frozen=True, eq=False)
class _Working:
    """The picture at the size in which it is searched."""

    image: Array
    foreground: Foreground
    border: Array  # a mask of the outermost pixels
    scale: float  # the file's pixels per pixel


def measure_photo(
    picture: Picture, empty: Array | None = None, by_kind: bool = False
) -> tuple[Detection, ...]:
    """The objects from the top down, in the pixels of the picture's file.

    `empty` is the `working_image` of the bare table, from the same place. With `by_kind` an object
    may have several colours and shiny parts, and each gets its crop. Raises BadInput.
    """
    image = working_image(picture)
    search_mask = np.ones(image.shape[:2], bool)
    foreground = segment_foreground(image, search_mask, LARGEST_SHARE * search_mask.size)
    scale = picture.scale * max(picture.image.shape) / max(image.shape)
    working = _Working(image, foreground, masks.rim(search_mask), scale)
    if empty is not None:
        instances = _against_empty(working, empty)
        instances = _without_ghosts(working, instances) if by_kind else instances
    else:
        instances = _instances(working)
        instances = _as_the_model_sees(working, instances) if by_kind else instances
    if not instances:
        return ()
    if not by_kind:
        instances = _parted(working, instances)
    areas = np.array([instance.sum() for instance, _ in instances])
    least = CRUMB * np.median(areas[areas > areas.max() / SPECKS])
    objects = [_measure(working, *each) for each in compress(instances, areas >= least)]
    if by_kind:
        crops = (crop_of(picture.image, item.outline / picture.scale) for item in objects)
        objects = [
            replace(item, appearance=crop) for item, crop in zip(objects, crops, strict=True)
        ]
    return tuple(objects)


def working_image(picture: Picture) -> Array:
    shape = np.array(picture.image.shape[:2])
    size = np.maximum(np.rint(shape[::-1] * WORKING_SIDE / shape.max()), 1).astype(int)
    how = cv2.INTER_AREA if shape.max() > WORKING_SIDE else cv2.INTER_LINEAR
    return cv2.resize(picture.image, size.tolist(), interpolation=how)


def _instances(working: _Working) -> list[Instance]:
    foreground = working.foreground
    occupied = masks.filled(foreground.salient | foreground.faint)
    instances = [
        (instance, window)
        for window, cluster in masks.components(masks.closed(occupied, REACH), MIN_AREA, REACH + 1)
        for instance in split_instances(cluster & occupied[window], window, foreground)
        if _is_on_the_table(working, instance, window)
    ]
    return list(compress(instances, ~are_marks(instances, foreground)))


def _against_empty(working: _Working, empty: Array) -> list[Instance]:
    mask = changed(working.image, empty) if empty.shape == working.image.shape else None
    if mask is None:
        raise BadInput("is too unlike the picture of the bare table; take both from one place")
    return _things_in(mask)


def _parted(working: _Working, instances: list[Instance]) -> list[Instance]:
    """With those that are several bricks of different colours parted."""
    foreground, areas = working.foreground, [instance.sum() for instance, _ in instances]
    least = PART * float(np.median(areas)) if len(areas) > FEW else 0.0
    plain = foreground.salient | (foreground.faint & ~foreground.contrast.dim)
    return [
        (item, window)
        for whole, window in instances
        for item in split_by_hue(
            whole,
            working.image[window],
            foreground.contrast.chromatic[window],
            plain[window],
            least,
        )
    ]


def _without_ghosts(working: _Working, instances: list[Instance]) -> list[Instance]:
    """Less those that are like the rest of the table: a mark that has shifted, or a bare spot."""
    if len(instances) < 2:
        return instances
    unlike = novelty(working.image, ~masks.dilated(_union(working, instances), MODEL_BLUR))
    if unlike is None:
        return instances
    scores = np.array([np.percentile(unlike[window][mask], 75) for mask, window in instances])
    return list(compress(instances, scores >= min(SURELY_UNLIKE, scores.max())))


def _union(working: _Working, instances: list[Instance]) -> Array:
    union = np.zeros_like(working.border)
    for instance, window in instances:
        union[window] |= instance
    return union


def _as_the_model_sees(working: _Working, instances: list[Instance]) -> list[Instance]:
    """Less what the model takes for table, and with the parts between that colour has missed."""
    found, background = _union(working, instances), working.foreground.background
    unlike = novelty(working.image, (background.bare > 0) & ~masks.dilated(found, MODEL_BLUR))
    if unlike is None:
        return instances
    covered = masks.eroded(background.bare == 0, HALO) & (unlike > UNLIKE)
    shadow = working.foreground.contrast.dim & (background.edges < 1) & ~found
    return _things_in(
        masks.reached_from(
            unlike > SURELY_UNLIKE,
            masks.closed(found | (covered & (~shadow | (unlike > NO_SHADOW))), HALO),
        )
    )


def _things_in(mask: Array) -> list[Instance]:
    parts = masks.components(masks.filled(mask), MIN_AREA, REACH + 1)
    return [(lobe, window) for window, whole in parts for lobe in compact_lobes(whole)]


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
