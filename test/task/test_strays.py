import numpy as np
import pytest
from cells import brick, cell_with, map_of

from lego_sorter.cell.height_map import NOBODY
from lego_sorter.motion.pushes import Push
from lego_sorter.task.strays import with_strays
from lego_sorter.vision.detection import View

OUTSIDE = brick("red", at=(0.55, 0.235))


def stroke(y):
    start, way = np.array([0.5, y]), np.array([0.05, 0])
    return Push(start, way, 0.001, False, np.array([start, start + way]))


@pytest.mark.parametrize(
    ("before", "strokes", "is_stray"),
    [
        (View(()), [stroke(0.19)], True),
        (View((OUTSIDE,)), [], True),
        (View(()), [], False),
        (View(()), [stroke(0)], False),
        (View((), beyond=(OUTSIDE,)), [stroke(0.19)], False),
        (None, [], False),
    ],
)
def test_only_what_a_stroke_has_sent_out_of_the_work_area_is_sorted(before, strokes, is_stray):
    height_map = map_of([OUTSIDE], cell_with())
    cells = height_map.owner == 0
    height_map.owner[cells] = NOBODY
    view = with_strays(View((), beyond=(OUTSIDE,), height_map=height_map), before, strokes)
    assert (len(view.objects), len(view.beyond)) == (is_stray, not is_stray)
    assert (view.height_map.owner[cells] == 0).mean() == pytest.approx(int(is_stray), abs=0.1)
