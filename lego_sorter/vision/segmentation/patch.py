"""A window of the orthophoto around one cluster of objects, with its segmentation masks."""

from dataclasses import dataclass, replace

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.heights import Height, HeightSensor
from lego_sorter.vision.segmentation.perspective import Perspective

STUD = 15.0  # pixels across a brick one stud wide, in the finest orthophoto


@dataclass(frozen=True, eq=False)
class Patch:
    window: masks.Window  # of the orthophoto
    image: Array  # float32
    table: Array  # likewise, the table without the objects
    salient: Array  # masks, as in Seeds
    studded: Array
    marks: Array
    differs: Array
    vetoed: Array  # no bare table by its grain or its height, whatever its colour
    covered: Array  # where no bare table shows
    perspective: Perspective
    pitch: float  # metres per pixel
    heights: HeightSensor | None
    uneven: bool  # the edge of a big shadow crosses it

    def cropped(self, window: masks.Window) -> "Patch":
        rows = _nested(self.window[0], window[0])
        columns = _nested(self.window[1], window[1])
        perspective = replace(
            self.perspective, nadir=self.perspective.nadir - (window[1].start, window[0].start)
        )
        names = ("image", "table", "salient", "studded", "marks", "differs", "vetoed", "covered")
        layers = {name: getattr(self, name)[window].copy() for name in names}
        return replace(self, window=(rows, columns), perspective=perspective, **layers)

    def without(self, taken: Array) -> "Patch":
        """The same patch, with what the mask covers no longer salient."""
        return replace(self, salient=masks.opened(self.salient & ~taken, 1))

    def height_of(self, silhouette: Array) -> Height | None:
        """That of the thing in a mask of the patch, if anything measures it."""
        return self.heights.height_of(self.window, silhouette) if self.heights else None

    def seen_at(self, height: Height | None) -> Perspective:
        """The perspective of a thing of this height, or of the assumed one if it has none."""
        return self.at(height.value).perspective if height else self.perspective

    def at(self, metres: float) -> "Patch":
        """The same patch, taken to show objects of this height."""
        return replace(self, perspective=self.perspective.at(metres / self.pitch))


def _nested(outer: slice, inner: slice) -> slice:
    """`inner`, which counts from the start of `outer`, in the coordinates of `outer` itself."""
    return slice(outer.start + inner.start, min(outer.start + inner.stop, outer.stop))
