"""Decide how many objects a cluster of shapes in a photograph is."""

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.finder import Findings
from lego_sorter.vision.ground import BLACK_OFFSET
from lego_sorter.vision.necks import split_at_necks

NECK = 0.6  # of the thickness on its thinner side
REACH = 5  # pixels across which a fragment joins its object


def separate(cluster: Array, window: masks.Window, found: Findings) -> list[Array]:
    shapes = [masks.painted(cluster.shape, contour) for contour in masks.contours(cluster)]
    pieces = [piece for shape in shapes for piece in split_at_necks(shape, NECK)]
    objects: list[Array] = []
    for piece in sorted(pieces, key=np.count_nonzero, reverse=True):
        near = masks.grown(piece, 2 * REACH)
        contacts = [np.count_nonzero(near & other) for other in objects]
        host = int(np.argmax(contacts)) if any(contacts) else None
        if host is None or _is_its_own(piece, objects[host], window, found):
            objects.append(piece)
        elif not _is_shadow(piece, window, found):
            objects[host] = masks.filled(masks.closed(objects[host] | piece, REACH))
    covered = masks.shrunk(found.ground.bare[window] == 0, 2) & ~cluster
    return [_completed(_trimmed(item, window, found), covered | item) for item in objects]


def _trimmed(piece: Array, window: masks.Window, found: Findings) -> Array:
    """A coloured object less its shadow, which may be tinted, but far less than it is."""
    contrast = found.contrast
    tint = contrast.tint[window]
    if contrast.vivid[window][piece].mean() < 0.6:
        return piece
    weak = (tint < 0.3 * np.median(tint[piece])) & (contrast.shade[window] <= 1)
    strong = masks.opened(piece & ~weak, 2)
    return strong if strong.sum() > 0.6 * piece.sum() else piece


def _completed(piece: Array, covered: Array) -> Array:
    """A bay in the outline that shows no bare table is a face of the same object."""
    return masks.painted(piece.shape, masks.contours(piece | (masks.hull(piece) & covered))[0])


def _is_its_own(piece: Array, host: Array, window: masks.Window, found: Findings) -> bool:
    seam = masks.grown(piece, 1) & host
    thickness = masks.depth(piece).max()
    if seam.sum() > 0.7 * thickness and _alike(piece, host, found.ground.smooth[window]):
        return False
    share = piece.sum() / host.sum()
    if found.contrast.vivid[window][piece].mean() > 0.7:
        return bool(share > 0.08 and thickness > 0.25 * masks.depth(host).max())
    return bool(
        share > 0.2 and masks.solidity(piece) > 0.7 and thickness > 0.45 * masks.depth(host).max()
    )


def _alike(piece: Array, host: Array, image: Array) -> bool:
    """Whether one surface runs on across the seam, with no change of colour and no crack."""
    seam = masks.grown(piece, 1) & masks.grown(host, 1) & masks.shrunk(piece | host, 2)
    if not seam.any():
        return False
    colours = [np.median(image[where], axis=0) for where in (seam, piece, host)]
    return bool(np.ptp(colours, axis=0).max() < 0.15 * (np.max(colours) + BLACK_OFFSET))


def _is_shadow(piece: Array, window: masks.Window, found: Findings) -> bool:
    contrast = found.contrast
    return bool((contrast.dim[window] & ~contrast.vivid[window])[piece].mean() > 0.5)
