"""A window of the table's map around a cluster of objects, and what is measured in it."""

from dataclasses import dataclass, replace

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.segmentation.perspective import Perspective

STUD = 15.0  # pixels across a brick one stud wide, in the finest map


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
        rows = _nested(self.window[0], window[0])
        columns = _nested(self.window[1], window[1])
        view = replace(self.view, nadir=self.view.nadir - (window[1].start, window[0].start))
        image, table, plain, faint, covered = (
            layer[window].copy()
            for layer in (self.image, self.table, self.plain, self.faint, self.covered)
        )
        return Patch((rows, columns), image, table, plain, faint, covered, view, self.uneven)


def _nested(outer: slice, inner: slice) -> slice:
    """`inner`, which counts from the start of `outer`, in the coordinates of `outer` itself."""
    return slice(outer.start + inner.start, min(outer.start + inner.stop, outer.stop))
