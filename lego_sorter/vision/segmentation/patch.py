"""A window of the orthophoto around one cluster of objects, with its segmentation masks."""

from dataclasses import dataclass, replace

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.segmentation.perspective import Perspective

STUD = 15.0  # pixels across a brick one stud wide, in the finest orthophoto


@dataclass(frozen=True, eq=False)
class Patch:
    window: masks.Window  # of the orthophoto
    image: Array  # float32
    table: Array  # likewise, the table without the objects
    salient: Array  # masks, as in Foreground
    faint: Array
    covered: Array  # where no bare table shows
    perspective: Perspective
    uneven: bool  # the edge of a big shadow crosses it

    def cropped(self, window: masks.Window) -> "Patch":
        rows = _nested(self.window[0], window[0])
        columns = _nested(self.window[1], window[1])
        perspective = replace(
            self.perspective, nadir=self.perspective.nadir - (window[1].start, window[0].start)
        )
        image, table, salient, faint, covered = (
            layer[window].copy()
            for layer in (self.image, self.table, self.salient, self.faint, self.covered)
        )
        return Patch(
            (rows, columns), image, table, salient, faint, covered, perspective, self.uneven
        )


def _nested(outer: slice, inner: slice) -> slice:
    """`inner`, which counts from the start of `outer`, in the coordinates of `outer` itself."""
    return slice(outer.start + inner.start, min(outer.start + inner.stop, outer.stop))
