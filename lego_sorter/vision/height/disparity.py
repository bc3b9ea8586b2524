"""From the matches of a thing's edges to the disparity of its top. Lengths are in pixels."""

from dataclasses import dataclass

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision.height.matching import ALIKE, Matches

FLAT = 0.4  # the disparity of a shadow or a mark is less
MIN_EDGES = 8  # points that must agree on a disparity
BOLD = 0.35  # of the outline's strength. Fainter edges inside it, as of studs, change with the view
HIGHER = 0.06  # the share of the bold edges that proves a higher part
UNEXPLAINED = 0.45  # the share of them that may have no match: highlights move with the view
# Among the edges that are left, some match at any disparity by chance. A higher part has more votes
# than that: so many for each of those edges, or this share of the votes of the level below.
VOTES_EACH, VOTES_SHARE = 0.14, 0.4
WIDEST_CREASE = 15  # from an outline, across a side face or a wall that only one view shows
MIN_GAIN = 0.4  # an outline that moves by less of the top's disparity only magnifies errors
MATCH_ERROR = 0.25  # of a match's breadth: a blurred edge merges with its shadow's, which is flat
SHARPEST = 3  # the breadth of a match in a focused image
SURE_STRENGTH = 10  # times noise, beyond which an edge is placed no better


@dataclass(frozen=True)
class Disparity:
    top: float
    highest: float  # of the highest part that shows, with the error of matching


def top_disparity(matches: Matches, nadir: Array, move: Array, whole: bool) -> Disparity | None:
    """None if the edges are too few, flat or unexplained. `move` is from `nadir` to the side's.

    Unless the thing is `whole` in both views, any share of its edges may have no match.
    """
    if np.count_nonzero(matches.on_rim) < MIN_EDGES:
        return None
    level = _highest_level(matches, -move / np.linalg.norm(move), whole)
    if level is None:
        return None
    found = matches.best_within(-1, level + 2)
    gain = np.where(matches.on_rim, _outline_gain(matches, level, nadir, move), 1)
    usable = (found > max(FLAT, 0.3 * level)) & (gain > MIN_GAIN)
    if np.count_nonzero(usable) < MIN_EDGES:
        return None
    tops = found[usable] / gain[usable]
    weights = (gain**2 * np.minimum(matches.strength, SURE_STRENGTH))[usable] ** 2
    highest = max(_quantile(tops, weights, 0.8), level - 1)
    near = matches.similarity[usable][:, np.abs(matches.disparities - level) <= 6]
    breadth = float(np.median(np.count_nonzero(near > ALIKE, axis=1)))
    return Disparity(_quantile(tops, weights, 0.5), highest + MATCH_ERROR * max(breadth, SHARPEST))


def _highest_level(matches: Matches, direction: Array, whole: bool) -> int | None:
    """The least whole disparity up to which nearly every bold edge has a match.

    A tall thing's sides match at every disparity below its top's, so the search climbs for as long
    as the edges that are left agree on a higher one.
    """
    disparities, alike = matches.disparities, matches.similarity > ALIKE
    votes = np.maximum(matches.similarity - ALIKE, 0)
    outline = np.percentile(matches.strength[matches.on_rim], 75)
    bold = matches.on_rim | (matches.strength > BOLD * outline)
    level, least, won = 0, MIN_EDGES, 0.0
    left = ~(matches.best_within(-1, 1) < FLAT)
    while True:
        tally = votes[left].sum(axis=0) * (disparities > level)
        best = tally.argmax()
        if tally[best] == 0 or np.count_nonzero(alike[left, best]) < least:
            break
        if tally[best] < min(VOTES_EACH * left.sum(), VOTES_SHARE * won):
            break
        level, won = int(disparities[best]), max(won, tally[best])
        least = int(np.clip(HIGHER * bold.sum(), MIN_EDGES, 2 * MIN_EDGES))
        matched = np.count_nonzero(alike[:, disparities <= level + 1], axis=1) > 0
        creases = matches.beside(matched, direction, min(level + 5, WIDEST_CREASE))
        left &= bold & ~matched & ~creases
    return level if level and (not whole or left.sum() <= UNEXPLAINED * bold.sum()) else None


def _outline_gain(matches: Matches, level: int, nadir: Array, move: Array) -> Array:
    """The share of its top's disparity by which the outline of an upright thing moves.

    An outline is the top's edge where it faces away from a view's nadir, and elsewhere the base's.
    """
    spread = 1 + level / np.linalg.norm(move)
    from_main = ((matches.points - nadir) * matches.normals).sum(axis=1)
    from_main = np.where(from_main > 0, from_main / spread, from_main)
    from_side = from_main - matches.normals @ move
    return (np.maximum(from_side, 0) - np.maximum(from_main, 0)) / (from_side - from_main)


def _quantile(values: Array, weights: Array, share: float) -> float:
    order = np.argsort(values)
    passed = np.cumsum(weights[order])
    return float(values[order][np.searchsorted(passed, share * passed[-1])])
