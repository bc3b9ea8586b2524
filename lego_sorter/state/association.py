"""Data association: which of a look's detections is which track."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from lego_sorter.cell.geometry import Array
from lego_sorter.sorting.features import ALIKE, unlikeness
from lego_sorter.state.track import Track
from lego_sorter.vision.detection import Detection

SAME_PLACE = 0.004  # metres
SAME_SIZE = 0.0025  # two looks measure one object no more differently
NUDGE_REACH = 0.02  # what a pick shoves or turns over ends up no farther off
PUSH_REACH = 0.06  # a pushed heap ends up no farther off


def _sizes(objects: Sequence[Detection]) -> Array:
    return np.array([(each.length, each.width) for each in objects])


def stands_for(missing: Track, now: Detection, known: Track | None) -> bool:
    """Whether a detection, of a `known` track or of none, can be or hold the missing object."""
    if now.clump or (known and _is_resized(known.measured, now)):
        return True
    return not known and unlikeness([missing.measured], [now], "colour")[0, 0] < 2 * ALIKE


def has_changed(before: Detection, now: Detection) -> bool:
    moved = np.hypot(*np.subtract(now.position, before.position)) > SAME_PLACE
    return bool(moved or _is_resized(before, now))


def _is_resized(before: Detection, now: Detection) -> bool:
    return bool(np.ptp(_sizes([before, now]), axis=0).max() > SAME_SIZE)


def associate(expected: list[Track], seen: Sequence[Detection]) -> dict[int, Track]:
    """The track for each index of `seen`: alike and nearest, or the heap that it has become."""
    if not expected or not seen:
        return {}
    before = [each.measured for each in expected]
    apart = cdist([each.position for each in seen], [each.position for each in before])
    clumps = np.array([[now.clump + then.clump for then in before] for now in seen], int)
    alike = unlikeness(seen, before, "both") < ALIKE
    resized = np.abs(_sizes(seen)[:, None] - _sizes(before)).max(axis=-1) > SAME_SIZE
    alike |= (apart < SAME_PLACE) & ~resized & (unlikeness(seen, before, "colour") < ALIKE)
    same = np.where(clumps == 2, apart < PUSH_REACH, alike & (clumps == 0))
    # What lies where a heap lay may have come out of it, so it does not stand for a dropped object.
    reach = [0 if each.is_single else each.measured.length / 2 + PUSH_REACH for each in expected]
    lost = np.array([each.state == "lost" for each in expected])
    same &= ~np.outer((apart < reach).any(axis=1), lost)
    same |= lost & (apart < NUDGE_REACH) & ~resized  # it slipped out where it lay
    # The root keeps an object that has not moved with its own record, whatever the others did.
    pairs = zip(*linear_sum_assignment(np.where(same, np.sqrt(apart), 1e6)), strict=True)
    matches = {int(row): expected[column] for row, column in pairs if same[row, column]}
    # A faint thing is fitted anew wherever it lies. It is the same if nothing else has turned up.
    near = (apart < PUSH_REACH) & ~np.isin(np.arange(len(seen)), list(matches))[:, None]
    near &= [each.just_pushed and each not in matches.values() for each in expected]
    alone = near & (near.sum(axis=0) == 1) & (near.sum(axis=1, keepdims=True) == 1)
    return matches | {int(row): expected[column] for row, column in np.argwhere(alone)}
