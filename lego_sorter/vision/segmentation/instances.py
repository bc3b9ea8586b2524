"""Instance segmentation for photographs: split a cluster of the foreground mask into objects.

With no scale to go by, a neck separates two objects. A stack of two colours is one.
"""

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.segmentation.background import BLACK_OFFSET
from lego_sorter.vision.segmentation.cues import HALO, MIN_AREA, PLAINLY_TINTED
from lego_sorter.vision.segmentation.foreground import Foreground
from lego_sorter.vision.segmentation.watershed import NECK, split_at_necks

REACH = 5  # pixels: a fragment joins its object across twice this
AMONG = 3  # coloured objects
SAME_SURFACE = 0.15  # of the level, in any channel
MOSTLY = 0.6  # of a piece's pixels
HUG = 0.3  # of its outline: a dull piece that runs further along another is its shadow or its side
SHADOW_TINT = 0.3  # of the object's own
# The least area and thickness, over a neighbour's, of a piece that is no fragment of it.
# One that is not chromatic needs more, since it may be the neighbour's shadow.
CHROMATIC_PIECE, DULL_PIECE = (0.08, 0.25), (0.2, 0.45)


def split_instances(cluster: Array, window: masks.Window, foreground: Foreground) -> list[Array]:
    """A mask, in the cluster's window, of each object in it."""
    shadow = foreground.contrast.dim[window] & ~foreground.contrast.chromatic[window]
    covered = masks.eroded(foreground.background.bare[window] == 0, HALO)
    # Right beside a coloured object, what is dim is its shadow, and may bridge to a neighbour.
    coloured = masks.opened(foreground.contrast.chromatic[window] & cluster, REACH)
    bridges = shadow & foreground.faint[window] & masks.dilated(coloured, HALO + 1)
    gaps = _gaps(cluster, window, foreground)
    shapes = list(masks.component_masks(masks.filled(cluster & ~bridges) & ~gaps))
    pieces = [piece for shape in shapes for piece in split_at_necks(shape, NECK)]
    pieces = _merged_fragments(pieces, covered | cluster, window, foreground)
    instances: list[Array] = []
    for piece in sorted(pieces, key=np.count_nonzero, reverse=True):
        near = masks.dilated(piece, 2 * REACH)
        contacts = [np.count_nonzero(near & other) for other in instances]
        host = int(np.argmax(contacts)) if any(contacts) else None
        if host is None or _is_instance(piece, instances[host], window, foreground):
            instances.append(piece)
        elif shadow[piece].mean() < 0.5:
            instances[host] = masks.filled(masks.closed(instances[host] | piece, REACH))
    covered &= ~cluster & ~gaps
    return [_completed(_trimmed(item, window, foreground), covered | item) for item in instances]


def _gaps(cluster: Array, window: masks.Window, foreground: Foreground) -> Array:
    """The table between coloured objects that lie close, whose edges close it in.

    Unlike a white brick, it runs on among several of them, and never far from one.
    """
    contrast, gaps = foreground.contrast, np.zeros_like(cluster)
    coloured = foreground.salient[window] & contrast.chromatic[window] & cluster
    coloured = masks.without_specks(coloured, MIN_AREA)
    count, labels = cv2.connectedComponents(coloured.view(np.uint8))
    if count <= AMONG or coloured.sum() < cluster.sum() / 4:
        return gaps
    between = masks.filled(cluster) & ~masks.filled(foreground.salient[window] & cluster)
    between &= ~masks.opened(between & contrast.bright[window], HALO)
    for gap in masks.component_masks(between, MIN_AREA):
        if np.count_nonzero(np.unique(labels[masks.dilated(gap, HALO)])) >= AMONG:
            gaps |= gap
    return gaps


def _merged_fragments(
    pieces: list[Array], covered: Array, window: masks.Window, foreground: Foreground
) -> list[Array]:
    """Merge the fragments of a white or grey object: alike in colour, with no table between."""
    image, tint = foreground.background.smooth[window], foreground.contrast.tint[window]
    mended: list[Array] = []
    dull: list[Array] = []
    for piece in pieces:
        tinted = np.median(tint[piece]) > PLAINLY_TINTED * image[piece].mean()
        if tinted:
            mended.append(piece)
        else:
            dull.append(piece)
    while dull:
        piece = dull.pop(0)
        for index, other in enumerate(dull):
            if (masks.dilated(piece, REACH) & other).any() and _are_alike(image, piece, other):
                hull = masks.hull(piece | other)
                if covered[hull].mean() > 0.93:
                    dull[index] = hull & covered
                    break
        else:
            mended.append(piece)
    return mended


def _is_instance(piece: Array, host: Array, window: masks.Window, foreground: Foreground) -> bool:
    """Whether the piece is an instance, and not a fragment, side face or shadow of `host`."""
    if _continues(piece, host, foreground.background.smooth[window]):
        return False
    chromatic = foreground.contrast.chromatic[window][piece].mean() > MOSTLY
    if not chromatic and masks.dilated(host, REACH + 1)[masks.rim(piece)].mean() > HUG:
        return False
    area, thickness = CHROMATIC_PIECE if chromatic else DULL_PIECE
    return bool(
        piece.sum() > area * host.sum()
        and masks.thickness(piece) > thickness * masks.thickness(host)
        and (chromatic or masks.solidity(piece) > 0.7)
    )


def _continues(piece: Array, host: Array, image: Array) -> bool:
    """Whether one surface crosses a broad seam, with no change of colour and no crack."""
    seam = masks.dilated(piece, 1) & masks.dilated(host, 1) & masks.eroded(piece | host, HALO)
    if not seam.any() or (masks.dilated(piece, 1) & host).sum() < masks.thickness(piece) / 3:
        return False
    return _are_alike(image, seam, piece, host)


def _are_alike(image: Array, *places: Array) -> bool:
    colours = [np.median(image[where], axis=0) for where in places]
    return bool(np.ptp(colours, axis=0).max() < SAME_SURFACE * (np.max(colours) + BLACK_OFFSET))


def _trimmed(piece: Array, window: masks.Window, foreground: Foreground) -> Array:
    """A coloured instance's mask less its shadow, which is far less tinted than the object."""
    contrast = foreground.contrast
    if contrast.chromatic[window][piece].mean() < MOSTLY:
        return piece
    tint = contrast.tint[window]
    weak = piece & (tint < SHADOW_TINT * np.median(tint[piece]))
    # A white part is bright and thick. The halo that a camera's sharpening leaves is thin.
    weak &= ~masks.opened(weak & (contrast.shade[window] > 1), HALO + 1)
    strong = masks.opened(piece & ~weak, HALO)
    return strong if strong.sum() > MOSTLY * piece.sum() else piece


def _completed(piece: Array, covered: Array) -> Array:
    """Fill the concavities that show no bare table: they are faces of the same object."""
    completed = piece | (masks.hull(piece) & covered)
    return masks.rasterised(piece.shape, masks.contours(completed)[0])
