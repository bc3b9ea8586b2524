"""The footprint: the part of the table that an object stands on, in a patch's pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.fitting import rectangles
from lego_sorter.vision.fitting.rectangles import Rectangle
from lego_sorter.vision.heights import Height
from lego_sorter.vision.segmentation.patch import Patch

FAINT_SLACK = 1.5  # pixels by which a top that was fitted to faint edges may be off
COVERING_SIDES = 12  # around a circle, this many stand out by 3.5% of its radius


@dataclass(frozen=True, eq=False)
class Footprint:
    """A fitted rectangle, and a polygon that covers the base. A clump may be several objects."""

    box: Rectangle
    polygon: Array  # covers the base
    silhouette: Array  # a mask of the object
    clump: bool = False
    height: Height | None = None  # in metres; None if it was not measured
    two_coloured: bool = False

    def uncropped(self, window: masks.Window, shape: tuple[int, ...]) -> "Footprint":
        """In the pixels of the patch, of this `shape`, that the window was cropped from."""
        corner, silhouette = (window[1].start, window[0].start), np.zeros(shape, bool)
        silhouette[window] = self.silhouette
        box = replace(self.box, centre=self.box.centre + corner)
        return replace(self, box=box, polygon=self.polygon + corner, silhouette=silhouette)


def union_mask(footprints: Sequence[Footprint], patch: Patch) -> Array:
    """The pixels of the patch that show any of these objects."""
    union = np.zeros_like(patch.salient)
    for footprint in footprints:
        union |= footprint.silhouette
    return union


def as_clump(base: Array, silhouette: Array, height: Height | None = None) -> Footprint:
    """The footprint of unresolved objects. It follows `base` into concavities, where others lie."""
    outlines = masks.contours(masks.closed(masks.dilated(base, 1), 3))
    outline = outlines[0] if len(outlines) == 1 else cv2.convexHull(np.vstack(outlines))
    polygon = cv2.approxPolyDP(outline, 0.8, True)[:, 0].astype(float)
    return Footprint(
        rectangles.around(rectangles.outline_of(base)),
        polygon,
        silhouette,
        clump=True,
        height=height,
    )


def as_convex(outline: Array, silhouette: Array) -> Footprint:
    """The footprint of a convex object that is no rectangle: a polygon around its `outline`."""
    box = rectangles.around(outline)
    angles = box.angle + np.linspace(0, 2 * np.pi, COVERING_SIDES, endpoint=False)
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    reach = (outline @ normals.T).max(axis=0)
    pairs = np.stack([normals, np.roll(normals, -1, axis=0)], axis=1)
    corners = np.linalg.solve(pairs, np.column_stack([reach, np.roll(reach, -1)])[..., None])
    polygon = cv2.convexHull(corners[..., 0].round(1).astype(np.float32))[:, 0]
    return Footprint(box, polygon, silhouette)


def as_cuboid(patch: Patch, top: Rectangle) -> Footprint:
    """The footprint below a top face."""
    face = masks.rasterised(patch.salient.shape, top.corners)
    height = patch.height_of(face)
    perspective = patch.seen_at(height)
    base = Rectangle(perspective.lowered(top.centre), top.size / perspective.spread, top.angle)
    silhouette = masks.rasterised(face.shape, *perspective.slices(base.corners))
    return Footprint(base, base.moved(np.full(4, FAINT_SLACK)).corners, silhouette, height=height)
