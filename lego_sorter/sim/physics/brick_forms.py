"""The forms of LEGO pieces. They look hollow, with studs and tubes, and collide as solids."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from lego_sorter.cell.geometry import Array, transform
from lego_sorter.sim.physics.forms import Form, Part, hull_of
from lego_sorter.sim.physics.meshes import circle, prism, rectangle, ring, solid
from lego_sorter.sim.scenes.pieces import PITCH, PLATE_HEIGHT, STUD_DIAMETER, Brick

DENSITY = 477.0  # kg/m³ of the box around a hollow brick: a 2x4 weighs 2.3 g
WALL = 0.0013  # metres
TUBE_DIAMETER = 0.0065
SLOPE_FOOT = 0.0017  # the height at which a slope ends
STUD_SIDES, ROUND_SIDES = 12, 32
STUD_BEVEL = 0.0005  # stands for the rounded rim, which catches the light
MOST_PARTS = 16  # PyBullet's limit for one shape
ROLL_DEG = {"upright": 0, "on_side": 90, "upside_down": 180}


def brick_form(brick: Brick) -> Form:
    """About the centre of `brick.extent`, as it lies."""
    length, width, height = brick.body
    body = {"slope": _slope, "round": _round}.get(brick.kind, _shell)(brick)
    studs = _stud_places(brick)
    diameter, stud = STUD_DIAMETER * brick.scale, brick.stud_height
    triangles = [body.triangles]
    for x, y in studs:
        rim, top = (
            circle(x, y, size, STUD_SIDES) for size in diameter - np.array([0, 2]) * STUD_BEVEL
        )
        shoulder = height + stud - STUD_BEVEL
        triangles.append(solid((rim, height), (rim, shoulder), (top, height + stud)))
    # A stud collides as a square of its own area, and reaches into the body, for a firm contact.
    size = (diameter * np.sqrt(np.pi) / 2,) * 2 + (stud + PLATE_HEIGHT / 2,)
    outermost = sorted(studs, key=lambda place: -np.hypot(*place))
    pegs = [Part.at((x, y, height + stud - size[2] / 2), size) for x, y in outermost]
    parts = (*body.parts, *pegs[: (MOST_PARTS - len(body.parts)) // 2 * 2])
    mass = DENSITY * length * width * height * body.mass
    whole = replace(body, triangles=np.concatenate(triangles), parts=parts, mass=mass)
    middle = height / 2 if brick.lying == "upright" else (height + stud) / 2
    roll = Rotation.from_euler("x", ROLL_DEG[brick.lying], degrees=True).as_matrix()
    return whole.moved(transform((0, 0, 0), roll) @ transform((0, 0, -middle)))


def _shell(brick: Brick) -> Form:
    """Like the others, a body that stands on z = 0, with its mass as a share of a brick's."""
    length, width, height = brick.body
    wall = WALL * brick.scale
    outer = rectangle(0, 0, length, width)
    inner = rectangle(0, 0, length - 2 * wall, width - 2 * wall)
    part = Part.at((0, 0, height / 2), brick.body)
    return Form(_hollow(brick, outer, inner), (part,), 1, (part.corners,))


def _round(brick: Brick) -> Form:
    diameter, _, height = brick.body
    outer, inner = (circle(0, 0, size, ROUND_SIDES) for size in (diameter, diameter - 2 * WALL))
    part = Part.at((0, 0, height / 2), brick.body, is_round=True)
    return Form(_hollow(brick, outer, inner), (part,), np.pi / 4, (part.corners,))


def _hollow(brick: Brick, outer: Array, inner: Array) -> Array:
    height, pitch = brick.body[2], PITCH * brick.scale
    inside = height - WALL * brick.scale
    along, across = (_offsets(count - 1, pitch) for count in brick.studs)
    tubes = [
        circle(x, y, TUBE_DIAMETER * brick.scale, STUD_SIDES) for x, y in product(along, across)
    ]
    shell = [prism(outer, inside, height), ring(outer, inner, 0, inside)]
    return np.concatenate([*shell, *(prism(tube, 0, inside) for tube in tubes)])


def _slope(brick: Brick) -> Form:
    """It falls along its length from the one row of studs, at the end where x is least."""
    length, width, height = brick.body
    back, run, fall = (PITCH - length) / 2, length - PITCH, height - SLOPE_FOOT
    foot, top = rectangle(0, 0, length, width), rectangle(back, 0, PITCH, width)
    inner = rectangle(0, 0, length - 2 * WALL, width - 2 * WALL)
    wedge = solid((foot, SLOPE_FOOT), (top, height))
    triangles = np.concatenate([wedge, ring(foot, inner, 0, SLOPE_FOOT)])
    turn = Rotation.from_rotvec((0, np.arctan2(fall, run), 0)).as_matrix()
    face = np.array([PITCH / 2, 0, height - fall / 2]) - turn[:, 2] * SLOPE_FOOT / 2
    parts = (
        Part.at((back, 0, height / 2), (PITCH, width, height)),
        Part.at((0, 0, SLOPE_FOOT / 2), (length, width, SLOPE_FOOT)),
        Part.at(face, (np.hypot(run, fall), width, SLOPE_FOOT), turn),
    )
    return Form(triangles, parts, 0.8, (hull_of(triangles),))


def _stud_places(brick: Brick) -> list[tuple[float, float]]:
    along, across = (_offsets(count, PITCH * brick.scale) for count in brick.studs)
    places = list(product({"tile": along[:0], "slope": along[:1]}.get(brick.kind, along), across))
    if brick.kind == "round":
        return [place for place in places if np.hypot(*place) < brick.body[0] / 2]
    return places


def _offsets(count: int, pitch: float) -> Array:
    return (np.arange(count) - (count - 1) / 2) * pitch
