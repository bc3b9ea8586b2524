"""One look's evidence, in the orthophoto's pixels: colour, the table's grain, and heights."""

from functools import cached_property, lru_cache

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, rectangle
from lego_sorter.cell.lens import Frame
from lego_sorter.vision import masks
from lego_sorter.vision.camera.orthophoto import Orthophoto
from lego_sorter.vision.camera.plane import TablePlane
from lego_sorter.vision.height.depth import DepthHeights
from lego_sorter.vision.height.parallax import Parallax
from lego_sorter.vision.heights import HeightSensor
from lego_sorter.vision.masks import fine
from lego_sorter.vision.obstacles import tall_by_depth
from lego_sorter.vision.segmentation.contrast import LONGEST_SHADOW
from lego_sorter.vision.segmentation.perspective import Perspective
from lego_sorter.vision.segmentation.reference import Comparison, EmptyTable, compare
from lego_sorter.vision.segmentation.seeds import Seeds, seeds_in
from lego_sorter.vision.wide_view import WideView

LONGEST_OBJECT = 0.15  # metres


class Look:
    def __init__(
        self, cell: Cell, plane: TablePlane, clear: Array, empty: Frame | None, side: Frame | None
    ) -> None:
        """`clear` masks the frame's pixels in which nothing of the cell hides the table."""
        self.cell, self.plane = cell, plane
        self.orthophoto = ortho = Orthophoto.of(plane, cell.table.work_area, clear)
        corners = ortho.to_pixels(cell.table.work_area.corners)
        self.work_area = masks.rasterised(ortho.image.shape, corners)
        assumed = cell.table.object_height
        self.perspective = Perspective(
            ortho.to_pixels(plane.nadir), plane.spread(assumed), assumed / ortho.pitch
        )
        self.piled = np.zeros_like(self.work_area)  # a mask of the piles, once they are found
        self._empty, self._side, self._clear = empty, side, clear

    @cached_property
    def comparison(self) -> Comparison:
        """With the survey's picture. Without one, it says nothing of any pixel."""
        ortho = self.orthophoto
        if self._empty is None:
            return Comparison.of_nothing(ortho.image)
        empty = _empty_table(self._empty, _Grid(ortho), self.plane.height)
        return compare(ortho.image, empty, ortho.search_mask)

    @cached_property
    def seeds(self) -> Seeds:
        max_area = (LONGEST_OBJECT / self.orthophoto.pitch) ** 2
        return seeds_in(
            self.comparison.unmarked, self.orthophoto.search_mask, self.comparison.bare, max_area
        )

    @cached_property
    def shaded(self) -> Array:
        """A mask of where the bins may cast their shadows."""
        ortho, outlines = self.orthophoto, []
        for container in self.cell.bins:
            size = np.add(container.size, 2 * LONGEST_SHADOW * container.height)
            corners = rectangle(container.centre, size, np.radians(container.yaw_deg))
            outlines.append(ortho.to_pixels(corners))
        return masks.rasterised(ortho.image.shape, *outlines)

    @cached_property
    def wide(self) -> WideView:
        return WideView(self.orthophoto, self.plane, self._clear)

    @cached_property
    def tall(self) -> Array:
        """A mask, in the wide view, of what depth reads as higher than any piece, but for piles."""
        return tall_by_depth(self.wide, self.wide.widened(self.piled))

    @cached_property
    def depth(self) -> DepthHeights | None:
        has_depth = self.plane.frame.depth is not None
        return DepthHeights(self.orthophoto, self.plane) if has_depth else None

    @cached_property
    def heights(self) -> HeightSensor | None:
        if self.depth or self._side is None:
            return self.depth
        side = TablePlane(self._side, self.plane.height)
        not_table = fine(self.seeds.background.bare == 0)
        return Parallax(self.orthophoto, self.plane, side, not_table, self.cell.accuracy)

    @cached_property
    def raised(self) -> Array:
        """A mask of what stands above the table; empty if nothing measures heights."""
        return self.heights.raised() if self.heights else np.zeros_like(self.work_area)

    @cached_property
    def vetoed(self) -> Array:
        """A mask of what is no bare table by its grain or its height, whatever its colour."""
        return (self.comparison.covered | self.raised) & self.orthophoto.search_mask


class _Grid:
    """An orthophoto as a key: equal to any other whose pixels lie at the same places."""

    def __init__(self, orthophoto: Orthophoto) -> None:
        self.orthophoto = orthophoto

    def __hash__(self) -> int:
        return hash(self.orthophoto.table_from_pixels.tobytes())

    def __eq__(self, other: object) -> bool:
        return hash(self) == hash(other)


@lru_cache(maxsize=1)
def _empty_table(picture: Frame, grid: _Grid, table_height: float) -> EmptyTable:
    """The same for every look of a sort, and a third of one's time."""
    image = grid.orthophoto.rectified(TablePlane(picture, table_height))
    return EmptyTable.of(image, grid.orthophoto.search_mask)
