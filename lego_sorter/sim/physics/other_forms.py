"""The forms of things that are no bricks, each about the centre of its `extent`."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from lego_sorter.cell.geometry import Array, about_z, transform
from lego_sorter.sim.physics.forms import Form, Part, hull_of
from lego_sorter.sim.physics.meshes import circle, prism, rectangle, ring, solid
from lego_sorter.sim.scenes.mesh_file import read_mesh
from lego_sorter.sim.scenes.pieces import Other

# kg/m³. The first lies between a hollow thing's and a solid one's: a mug weighs 330 g.
DENSITY, STEEL = 700.0, 7800.0
SIDES = 48  # of a circle
# Shares of the outer diameter, as in the metric series.
SHANK, HEAD_LENGTH, WASHER_HOLE, NUT_HOLE = 0.6, 0.6, 0.52, 0.55
THREAD_PITCH, THREAD_DEPTH = 0.12, 0.1
MOST_TURNS = 60  # of a thread that are drawn


def other_form(thing: Other) -> Form:
    return FORMS[thing.shape](thing)


def _box(thing: Other) -> Form:
    length, width, height = thing.extent
    triangles = prism(rectangle(0, 0, length, width), -height / 2, height / 2)
    return _of_parts(triangles, DENSITY, Part.at((0, 0, 0), thing.extent))


def _cylinder(thing: Other) -> Form:
    diameter, _, height = thing.extent
    triangles = prism(circle(0, 0, diameter, SIDES), -height / 2, height / 2)
    return _of_parts(triangles, DENSITY, Part.at((0, 0, 0), thing.extent, is_round=True))


def _washer(thing: Other) -> Form:
    diameter, _, height = thing.extent
    outer, inner = (circle(0, 0, share * diameter, SIDES) for share in (1, WASHER_HOLE))
    triangles = ring(outer, inner, -height / 2, height / 2)
    mass = STEEL * (1 - WASHER_HOLE**2) * np.pi / 4 * diameter**2 * height
    # PyBullet rounds a cylinder's edges by a millimetre, which is all of a washer's side.
    return Form(triangles, _polygon(diameter, 12, height), mass, _sectors(triangles))


def _polygon(across_corners: float, sides: int, height: float) -> tuple[Part, ...]:
    """A regular prism with a corner on x, as a box for each pair of its sides."""
    half = np.pi / sides
    size = (across_corners * np.cos(half), across_corners * np.sin(half), height)
    return tuple(Part.at((0, 0, 0), size, about_z(half * k)) for k in range(1, sides, 2))


def _sectors(triangles: Array) -> tuple[Array, ...]:
    """The corners of a ring about z, in six nearly convex sets, so that light passes its hole."""
    points = np.unique(triangles.reshape(-1, 3), axis=0)
    bearings = points[:, :2] / np.linalg.norm(points[:, :2], axis=1, keepdims=True)
    middles = np.radians(np.arange(30, 360, 60))
    return tuple(
        points[bearings @ (np.cos(a), np.sin(a)) > np.cos(np.pi / 6) - 1e-6] for a in middles
    )


def _nut(thing: Other) -> Form:
    """The largest hexagon that fits, with its corners along x."""
    length, width, height = thing.extent
    corners = min(length, width * 2 / np.sqrt(3))
    hexagon = circle(0, 0, corners, 6)
    outer = np.linspace(hexagon, np.roll(hexagon, -1, axis=0), 4, endpoint=False, axis=1)
    inner = circle(0, 0, NUT_HOLE * corners, 24)
    triangles = ring(outer.reshape(-1, 2), inner, -height / 2, height / 2)
    parts = _polygon(corners, 6, height)
    return Form(triangles, parts, STEEL * 0.41 * corners**2 * height, _sectors(triangles))


def _screw(thing: Other) -> Form:
    """A cap screw along x."""
    length, head, _ = thing.extent
    neck = length / 2 - min(HEAD_LENGTH * head, length / 2)
    turns = int(np.clip((neck + length / 2) / (THREAD_PITCH * head), 1, MOST_TURNS))
    thread = [
        (circle(0, 0, (SHANK - THREAD_DEPTH * (index % 2)) * head, 12), along)
        for index, along in enumerate(np.linspace(-length / 2, neck, 2 * turns + 1))
    ]
    triangles = np.concatenate([solid(*thread), prism(circle(0, 0, head, 24), neck, length / 2)])
    parts = [
        Part.at((0, 0, (start + end) / 2), (diameter, diameter, end - start), is_round=True)
        for diameter, start, end in ((SHANK * head, -length / 2, neck), (head, neck, length / 2))
    ]
    lying = Rotation.from_euler("y", 90, degrees=True).as_matrix()
    return _of_parts(triangles, STEEL, *parts).moved(transform((0, 0, 0), lying))


def _key(thing: Other) -> Form:
    length, width, thick = thing.extent
    legs = [
        (0, (thick - width) / 2, length, thick),
        ((length - thick) / 2, thick / 2, thick, width - thick),
    ]
    triangles = [prism(rectangle(*leg), -thick / 2, thick / 2) for leg in legs]
    parts = [Part.at((x, y, 0), (*size, thick)) for x, y, *size in legs]
    return _of_parts(np.concatenate(triangles), STEEL, *parts)


def _mesh(thing: Other) -> Form:
    """Stretched to its extent."""
    triangles = read_mesh(thing.file or "")
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    triangles = (triangles - (low + high) / 2) * thing.extent / (high - low)
    return Form(triangles, (), DENSITY * float(np.prod(thing.extent)), (hull_of(triangles),))


def _of_parts(triangles: Array, density: float, *parts: Part) -> Form:
    volume = sum(part.size.prod() * (np.pi / 4 if part.is_round else 1) for part in parts)
    return Form(triangles, parts, density * volume, tuple(part.corners for part in parts))


FORMS: dict[str, Callable[[Other], Form]] = {
    "box": _box,
    "cylinder": _cylinder,
    "screw": _screw,
    "nut": _nut,
    "washer": _washer,
    "key": _key,
    "mesh": _mesh,
}
