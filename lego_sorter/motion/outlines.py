"""Where parallel jaws can hold an outline that is no rectangle. Metres and radians."""

from dataclasses import dataclass

import numpy as np
import shapely

from lego_sorter.cell.geometry import Array, about_z

STEP = 0.0005  # between the points along the outline
FLAT = 0.0012  # a point this near to a pad touches it, once the object has settled
SHIFTS = np.array([0, 1, -1, 2, -2, 3, -3]) * 0.004  # of the pads, from the centre of mass
UNSURE = 0.003  # by which the width may grow, if the pads are off by their error
LEVER = 0.012  # the farthest that the centre of mass may lie from where the pads press
LONGEST_SIDES = 3  # whose directions are tried, beside those of the box around the outline
KEPT = 8


@dataclass(frozen=True, eq=False)
class Hold:
    position: Array  # between the pads
    yaw: float  # of the pads; the jaws close across it
    width: float  # at the pads
    span: float  # that the open jaws must clear
    extent: Array  # of the whole object, mirrored about `position`, along the pads and across


def holds_on(outline: Array, yaw: float, pad: float, error: float) -> list[Hold]:
    """The steadiest first: flat on both pads, and near the centre of mass.

    `yaw` is that of the outline's box, `pad` the pads' width, and `error` that of their place.
    """
    polygon = shapely.Polygon(outline)
    points = shapely.get_coordinates(polygon.exterior.segmentize(STEP))
    middle = shapely.get_coordinates(polygon.centroid)[0]
    scored = []
    for direction in _directions(polygon, yaw):
        turn = about_z(direction)[:2, :2]
        x, y = ((points - middle) @ turn).T
        for shift in SHIFTS:
            held, cleared = (np.abs(x - shift) < pad / 2 + more for more in (0, error))
            if not held.any() or np.ptp(y[cleared]) > np.ptp(y[held]) + UNSURE:
                continue
            low, high = y[held].min(), y[held].max()
            sides = [x[held & (np.abs(y - edge) < FLAT)] for edge in (low, high)]
            begin, end = max(side.min() for side in sides), min(side.max() for side in sides)
            facing = end - begin
            at = np.array([shift, (low + high) / 2])
            lever = np.hypot(max(abs(shift), begin, -end), max(low, -high, 0))
            if facing < -FLAT or lever > LEVER:
                continue  # the jaws would turn it, or it would hang from them
            span = 2 * np.abs(y[cleared] - at[1]).max()
            extent = 2 * np.abs(np.column_stack([x, y]) - at).max(axis=0)
            hold = Hold(middle + turn @ at, direction, float(high - low), float(span), extent)
            scored.append((lever + hold.width / 4 - facing / 2, hold))
    return [hold for _, hold in sorted(scored, key=lambda pair: pair[0])[:KEPT]]


def _directions(polygon: shapely.Polygon, yaw: float) -> list[float]:
    sides = np.diff(shapely.get_coordinates(polygon.exterior.simplify(FLAT)), axis=0)
    longest = sides[np.argsort(-np.hypot(*sides.T))[:LONGEST_SIDES]]
    directions: list[float] = []
    for angle in (*np.arctan2(*longest.T[::-1]), yaw, yaw + np.pi / 2):
        if all(abs(np.sin(angle - other)) > 0.05 for other in directions):
            directions.append(float(angle))
    return directions
