"""Decide how many objects a cluster of shapes in a photograph is.

With no scale to go by, only a neck parts two objects. A stack of two colours is one.
"""

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.segmentation.background import BLACK_OFFSET
from lego_sorter.vision.segmentation.cues import HALO, PLAINLY_TINTED
from lego_sorter.vision.segmentation.foreground import Foreground
from lego_sorter.vision.segmentation.watershed import split_at_necks

NECK = 0.6  # of the thickness on its thinner side
REACH = 5  # pixels: a fragment joins its object across twice this
SAME_SURFACE = 0.15  # of the level, in any channel
MOSTLY = 0.6  # of a piece's pixels
HUG = 0.3  # of its outline: a dull piece that runs further along another is its shadow or its side
SHADOW_TINT = 0.3  # of the object's own
# The least area and thickness, over a neighbour's, of a piece that is no fragment of it.
# One that is not vivid needs more, since it may be the neighbour's shadow.
VIVID_PIECE, DULL_PIECE = (0.08, 0.25), (0.2, 0.45)


def separate(cluster: Array, window: masks.Window, found: Foreground) -> list[Array]:
    """A mask, in the cluster's window, of each object in it."""
    shadow = found.contrast.dim[window] & ~found.contrast.vivid[window]
    covered = masks.shrunk(found.ground.bare[window] == 0, HALO)
    # Right beside a coloured object, what is dim is its shadow, and may bridge to a neighbour.
    coloured = masks.opened(found.contrast.vivid[window] & cluster, REACH)
    bridges = shadow & found.faint[window] & masks.grown(coloured, HALO + 1)
    shapes = [masks.painted(cluster.shape, each) for each in masks.contours(cluster & ~bridges)]
    pieces = [piece for shape in shapes for piece in split_at_necks(shape, NECK)]
    pieces = _mended(pieces, covered | cluster, window, found)
    objects: list[Array] = []
    for piece in sorted(pieces, key=np.count_nonzero, reverse=True):
        near = masks.grown(piece, 2 * REACH)
        contacts = [np.count_nonzero(near & other) for other in objects]
        host = int(np.argmax(contacts)) if any(contacts) else None
        if host is None or _is_its_own(piece, objects[host], window, found):
            objects.append(piece)
        elif shadow[piece].mean() < 0.5:
            objects[host] = masks.filled(masks.closed(objects[host] | piece, REACH))
    covered &= ~cluster
    return [_completed(_trimmed(item, window, found), covered | item) for item in objects]


def _mended(
    pieces: list[Array], covered: Array, window: masks.Window, found: Foreground
) -> list[Array]:
    """Join the patches in which a white or grey object shows: alike, with no table between."""
    image, tint = found.ground.smooth[window], found.contrast.tint[window]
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
            if (masks.grown(piece, REACH) & other).any() and _are_alike(image, piece, other):
                hull = masks.hull(piece | other)
                if covered[hull].mean() > 0.93:
                    dull[index] = hull & covered
                    break
        else:
            mended.append(piece)
    return mended


def _is_its_own(piece: Array, host: Array, window: masks.Window, found: Foreground) -> bool:
    if _runs_on(piece, host, found.ground.smooth[window]):
        return False
    vivid = found.contrast.vivid[window][piece].mean() > MOSTLY
    if not vivid and masks.grown(host, REACH + 1)[masks.rim(piece)].mean() > HUG:
        return False
    area, thickness = VIVID_PIECE if vivid else DULL_PIECE
    return bool(
        piece.sum() > area * host.sum()
        and masks.thickness(piece) > thickness * masks.thickness(host)
        and (vivid or masks.solidity(piece) > 0.7)
    )


def _runs_on(piece: Array, host: Array, image: Array) -> bool:
    """Whether one surface crosses a broad seam, with no change of colour and no crack."""
    seam = masks.grown(piece, 1) & masks.grown(host, 1) & masks.shrunk(piece | host, HALO)
    if not seam.any() or (masks.grown(piece, 1) & host).sum() < masks.thickness(piece) / 3:
        return False
    return _are_alike(image, seam, piece, host)


def _are_alike(image: Array, *places: Array) -> bool:
    colours = [np.median(image[where], axis=0) for where in places]
    return bool(np.ptp(colours, axis=0).max() < SAME_SURFACE * (np.max(colours) + BLACK_OFFSET))


def _trimmed(piece: Array, window: masks.Window, found: Foreground) -> Array:
    """A coloured object less its shadow, which may be tinted, but far less than it is."""
    contrast = found.contrast
    if contrast.vivid[window][piece].mean() < MOSTLY:
        return piece
    tint = contrast.tint[window]
    weak = piece & (tint < SHADOW_TINT * np.median(tint[piece]))
    # A white part is bright and thick. The halo that a camera's sharpening leaves is thin.
    weak &= ~masks.opened(weak & (contrast.shade[window] > 1), HALO + 1)
    strong = masks.opened(piece & ~weak, HALO)
    return strong if strong.sum() > MOSTLY * piece.sum() else piece


def _completed(piece: Array, covered: Array) -> Array:
    """A bay in the outline that shows no bare table is a face of the same object."""
    completed = piece | (masks.hull(piece) & covered)
    return masks.painted(piece.shape, masks.contours(completed)[0])
