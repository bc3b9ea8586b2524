"""Strays: pieces that the arm's own strokes have sent out of the work area.

They are still to be sorted. Whatever else lies out there is somebody's, and is never touched.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from lego_sorter.cell.height_map import BARE, NOBODY, OCCUPIED, UNKNOWN
from lego_sorter.motion.pushes import Push
from lego_sorter.state.ambiguity import gaps
from lego_sorter.vision import masks
from lego_sorter.vision.detection import Detection, View
from lego_sorter.vision.uncertain_cells import NEAR

ROLL = 0.08  # metres past all that a stroke shoves, within which a piece of it comes to rest


def with_strays(view: View, before: View | None, strokes: Sequence[Push]) -> View:
    """The view with its strays among its objects. The `strokes` were made since `before`."""
    if before is None or view.height_map is None or not view.beyond:
        return view
    places = shapely.points([each.position for each in view.beyond])
    lanes = np.array([shapely.multipoints(push.swept).convex_hull for push in strokes], object)
    struck = (shapely.distance(places[:, None], lanes) < ROLL).any(axis=1)
    ours, theirs = (
        (gaps(view.beyond, known) == 0).any(axis=1)
        for known in ([each for each in before.objects if not each.obstacle], before.beyond)
    )
    for each, is_stray in zip(view.beyond, (struck | ours) & ~theirs, strict=True):
        if is_stray and not each.obstacle:
            view = _adopted(view, each)
    return view


def _adopted(view: View, stray: Detection) -> View:
    assert view.height_map
    grid = view.height_map
    state, ceiling, owner = grid.state.copy(), grid.ceiling.copy(), grid.owner.copy()
    own = masks.rasterised(state.shape, grid.to_cells(stray.footprint))
    own &= (state == OCCUPIED) & (owner == NOBODY) & (ceiling <= np.float32(stray.max_height))
    if stray.is_faint:  # there may be more of it than was fitted
        doubt = masks.dilated(own, round(NEAR / grid.pitch)) & (state == BARE)
        state[doubt], ceiling[doubt], own = UNKNOWN, stray.max_height, own | doubt
    owner[own] = len(view.objects)
    return replace(
        view,
        objects=(*view.objects, stray),
        beyond=tuple(each for each in view.beyond if each is not stray),
        height_map=replace(grid, state=state, ceiling=ceiling, owner=owner),
    )
