"""A window of the table's map around a cluster of objects, and what is measured in it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.camera.perspective import Perspective
from lego_sorter.vision.fitting import rectangles
from lego_sorter.vision.fitting.cuboid import Evidence
from lego_sorter.vision.fitting.rectangles import Rectangle

STUD = 15.0  # pixels across a brick one stud wide, in the finest map
COVERING_SIDES = 12  # around a circle, this many stand out by 3.5% of its radius


@dataclass(frozen=True, eq=False)
class Footprint:
    """In the patch's pixels."""

    box: Rectangle
    polygon: Array  # covers the base
    seen: Array  # a mask of the object
    clump: bool = False

    def uncropped(self, window: masks.Window, shape: tuple[int, ...]) -> "Footprint":
        """In the pixels of the patch, of this `shape`, that the window was cropped from."""
        corner, seen = (window[1].start, window[0].start), np.zeros(shape, bool)
        seen[window] = self.seen
        box = replace(self.box, centre=self.box.centre + corner)
        return Footprint(box, self.polygon + corner, seen, self.clump)


@dataclass(frozen=True, eq=False)
class Patch:
    window: masks.Window  # of the map
    image: Array  # float32
    table: Array  # likewise, the table without the objects
    plain: Array  # masks, as in Foreground
    faint: Array
    covered: Array  # where no bare table shows
    view: Perspective
    uneven: bool  # the edge of a big shadow crosses it

    def cropped(self, window: masks.Window) -> "Patch":
        rows, columns = (
            slice(outer.start + inner.start, min(outer.start + inner.stop, outer.stop))
            for outer, inner in zip(self.window, window, strict=True)
        )
        view = replace(self.view, nadir=self.view.nadir - (window[1].start, window[0].start))
        image, table, plain, faint, covered = (
            layer[window].copy()
            for layer in (self.image, self.table, self.plain, self.faint, self.covered)
        )
        return Patch((rows, columns), image, table, plain, faint, covered, view, self.uneven)

    def union(self, footprints: Sequence[Footprint]) -> Array:
        return np.any([np.zeros_like(self.plain), *(each.seen for each in footprints)], axis=0)

    def evidence(self, blob: Array, others: Array) -> Evidence:
        """The pixels of one object, of its shadow and of the table around them."""
        near = masks.distance_to(masks.hull(blob)) < 4 + self.view.height
        return Evidence(self.image, self.table, blob | (near & ~masks.grown(others, 2)), self.view)


def as_clump(base: Array, seen: Array) -> Footprint:
    """Its polygon follows the mask `base` into the bays, where other objects may lie."""
    outlines = masks.contours(masks.closed(masks.grown(base, 1), 3))
    outline = outlines[0] if len(outlines) == 1 else cv2.convexHull(np.vstack(outlines))
    polygon = cv2.approxPolyDP(outline, 0.8, True)[:, 0].astype(float)
    return Footprint(rectangles.around(rectangles.outline_of(base)), polygon, seen, clump=True)


def as_drawn(outline: Array, seen: Array) -> Footprint:
    """The footprint of one object that is convex and no rectangle."""
    box = rectangles.around(outline)
    angles = box.angle + np.linspace(0, 2 * np.pi, COVERING_SIDES, endpoint=False)
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    reach = (outline @ normals.T).max(axis=0)
    pairs = np.stack([normals, np.roll(normals, -1, axis=0)], axis=1)
    corners = np.linalg.solve(pairs, np.column_stack([reach, np.roll(reach, -1)])[..., None])
    polygon = cv2.convexHull(corners[..., 0].round(1).astype(np.float32))[:, 0]
    return Footprint(box, polygon, seen)
