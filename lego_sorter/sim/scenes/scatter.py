"""Lay a scene's pieces out on the work area."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse

import numpy as np
from shapely import Point, Polygon

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.geometry import Array, about_z, rectangle
from lego_sorter.cell.layout import Area
from lego_sorter.sim.scenes.pieces import Brick, Other
from lego_sorter.sim.scenes.scene import Scene

EDGE_MARGIN = 0.01  # metres between a scattered piece and the edge of the work area
TOUCHING = 0.0001  # the room left between pieces that touch, so that none starts inside another
HEAPED_SHARE = 0.6  # of the pieces of a scene with no gap, slid up against an earlier one
FLUSH_SHARE = 0.3  # of those, turned parallel to it, as pieces swept together are
TRIES = 2000
BASE_RADIUS = 0.14  # metres, around the arm's foot


@dataclass(frozen=True)
class Placed:
    """A piece at its starting pose: metres and radians, in the base frame."""

    piece: Brick | Other
    position: tuple[float, float]
    yaw: float

    @property
    def corners(self) -> Array:
        return rectangle(self.position, self.piece.extent, self.yaw)

    @property
    def name(self) -> str:
        return f"the {self.piece.colour} {self.piece.label} at {list(self.position)}"


def scatter(scene: Scene, area: Area, seed: int, lying: Sequence[Placed] = ()) -> list[Placed]:
    """Place each piece where the scene says, or at random; BadInput if one does not fit.

    `lying` is what is on the table already. What is tipped from a box is left to the physics.
    """
    rng = np.random.default_rng(seed)
    placed = list(lying)
    # Big pieces first: small ones still find room between them.
    pieces = sorted(
        filterfalse(scene.is_tipped, scene.pieces),
        key=lambda p: (p.at is None, -p.extent[0] * p.extent[1]),
    )
    for piece in pieces:
        if piece.at is not None:
            placed.append(_as_stated(piece, piece.at, placed, area))
        elif spot := _find_room(piece, placed, area, scene.gap, rng):
            placed.append(spot)
        else:
            size = " × ".join(f"{side * 1000:.0f}" for side in area.size)
            raise BadInput(
                f"only {len(placed) - len(lying)} of the {len(pieces)} pieces fit on the {size} mm "
                f"work area with a gap of {scene.gap} m; use fewer or smaller pieces, or a "
                "smaller gap"
            )
    return placed[len(lying) :]


def check_clear_of_furniture(layout: list[Placed], bins: Sequence[Area]) -> None:
    """Raise BadInput if something was put where the arm or a bin stands."""
    for placed in layout:
        outline = Polygon(placed.corners)
        if outline.distance(Point(0, 0)) < BASE_RADIUS:
            raise BadInput(f"{placed.name} overlaps the arm's base; move it or make it smaller")
        for index, container in enumerate(bins):
            if not placed.piece.is_sheet and outline.intersects(Polygon(container.corners)):
                raise BadInput(f"{placed.name} overlaps bin {index}; move it or make it smaller")


def separations(corners: Array, others: Array) -> Array:
    """Separating-axis gaps in metres from a rectangle (4, 2) to each of others (n, 4, 2).

    A gap is negative where the two overlap.
    """
    pairs = np.stack(np.broadcast_arrays(corners, others), axis=1)
    axes = np.diff(pairs[:, :, :3], axis=2).reshape(-1, 4, 2)
    axes /= np.linalg.norm(axes, axis=-1, keepdims=True)
    along = np.einsum("nrcd,nad->nrac", pairs, axes)
    low, high = along.min(axis=-1), along.max(axis=-1)
    return np.maximum(low[:, 0] - high[:, 1], low[:, 1] - high[:, 0]).max(axis=-1)


def _corners(placed: list[Placed]) -> Array:
    return np.array([each.corners for each in placed]).reshape(-1, 4, 2)


def _as_stated(
    piece: Brick | Other, at: tuple[float, float], placed: list[Placed], area: Area
) -> Placed:
    spot = Placed(piece, at, np.radians(piece.yaw_deg or 0))
    if isinstance(piece, Brick) and area.depth_of(spot.corners).min() < 0:
        low, high = area.corners.min(axis=0), area.corners.max(axis=0)
        bounds = f"x {low[0]:.3g} to {high[0]:.3g} m, y {low[1]:.3g} to {high[1]:.3g} m"
        raise BadInput(f"{spot.name} does not lie within the work area: {bounds}")
    if (separations(spot.corners, _corners(placed)) < -1e-9).any():
        raise BadInput(f"{spot.name} overlaps an earlier piece")
    return spot


def _find_room(
    piece: Brick | Other, placed: list[Placed], area: Area, gap: float, rng: np.random.Generator
) -> Placed | None:
    """A free pose, found by rejection sampling; None after TRIES attempts."""
    others = _corners(placed)
    turn = about_z(np.radians(area.yaw_deg))[:2, :2]
    target = None
    inside = [each for each in placed if area.depth_of(each.corners).min() >= 0]
    if gap == 0 and inside and rng.random() < HEAPED_SHARE:
        target = inside[rng.integers(len(inside))]
    flush = target is not None and rng.random() < FLUSH_SHARE
    for _ in range(TRIES):
        yaw = target.yaw if target and flush else rng.uniform(-np.pi, np.pi)
        if piece.yaw_deg is not None:
            yaw = np.radians(piece.yaw_deg)
        x, y = turn @ (rng.uniform(-0.5, 0.5, 2) * area.size) + area.centre
        spot = Placed(piece, (x, y), yaw)
        if (separations(spot.corners, others) < max(gap, TOUCHING)).any():
            continue
        if target:
            spot = _slide(spot, np.array(target.position), others)
        if area.depth_of(spot.corners).min() >= EDGE_MARGIN:
            return spot
    return None


def _slide(spot: Placed, towards: Array, others: Array) -> Placed:
    """Move a piece straight towards a point until it touches another."""
    position, corners = np.array(spot.position), spot.corners
    direction = (towards - position) / np.linalg.norm(towards - position)
    while (room := separations(corners, others).min()) > 2 * TOUCHING:
        step = direction * (room - TOUCHING)
        position, corners = position + step, corners + step
    return Placed(spot.piece, (position[0], position[1]), spot.yaw)
