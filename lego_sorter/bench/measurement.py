"""How far the measured size, height and pose of rendered bricks are from the truth."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from lego_sorter.bench.looks import MeasuredLook, measured_look
from lego_sorter.cell.cell import Cell
from lego_sorter.cell.lens import Frame, Lens
from lego_sorter.motion.look_pose import look_pose
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.rendering.camera import DEFAULT_LENS, SimulatedCamera
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sim.scenes.scatter import Placed
from lego_sorter.sim.scenes.scene import Scene
from lego_sorter.vision.detection import Detection

FOUND_WITHIN = 0.005  # metres: a measurement further than this from a piece is not of that piece
ERRORS = ("length_mm", "width_mm", "position_mm", "yaw_deg", "height_mm")
# A cheap wide lens: it moves the image's corners by 100 pixels.
BARREL = Lens(1280, 720, DEFAULT_LENS.matrix, np.array([-0.2, 0.06, 0.001, -0.001, 0.0]))
# Half a metre up on a stand beyond the work area, tilted 15° back towards its middle.
FIXED = {"mount": "fixed", "pose": {"xyz": [0.704, 0, 0.5], "rpy_deg": [165, 0, -90]}}


def bricks(sizes: str, colours: str, count: int = 1, kind: str = "brick") -> list[dict[str, Any]]:
    """`count` of each size, in the colours taken in turn."""
    names = colours.split(",")
    return [
        {"size": size, "colour": names[index % len(names)], "count": count, "kind": kind}
        for index, size in enumerate(sizes.split())
    ]


@dataclass(frozen=True)
class Case:
    pieces: list[dict[str, Any]]
    scene: dict[str, Any] = field(default_factory=dict)
    camera: dict[str, Any] = field(default_factory=dict)
    look_pose: dict[str, Any] = field(default_factory=dict)
    lens: Lens = DEFAULT_LENS


_SIZES, _COLOURS = "1x1 1x2 1x4 1x6 2x2 2x3 2x4 2x6 2x8", "red,green,blue,yellow,orange"
_BRICKS, _PLATES = bricks(_SIZES, _COLOURS), bricks(_SIZES, _COLOURS, kind="plate")
_DUPLO = bricks("2x2 2x2 2x2 2x4 2x4 1x2", _COLOURS, kind="duplo")
_NEUTRAL = bricks("2x4 2x4 2x4 2x2 2x2 2x2 1x4 1x4 1x4", "white,grey,black")
CASES = {
    "bricks": Case(_BRICKS),
    "plates": Case(_PLATES),
    "duplo": Case(_DUPLO),
    "to-the-edge": Case(_BRICKS, look_pose={"height": 0.34}),  # the work area fills the image
    "distorted": Case(_BRICKS, lens=BARREL),
    "fixed": Case(_BRICKS, camera=FIXED),
    "fixed-distorted": Case(_BRICKS, camera=FIXED, lens=BARREL),
    "harsh": Case(_BRICKS, {"lighting": "harsh"}),
    "bricks-and-plates": Case(_BRICKS[::2] + _PLATES[1::2]),
    "bricks-and-duplo": Case(_BRICKS[::2] + _DUPLO[::2]),
    **{
        f"neutral-on-{table}": Case(_NEUTRAL, {"table": table})
        for table in ("white", "grey", "dark", "wood")
    },
    "heap": Case(bricks("1x1 1x4 2x2 2x4 2x8", _COLOURS, count=6), {"gap": 0}),
}


@dataclass(frozen=True)
class Result:
    case: str
    frames: int
    pieces: int
    missed: int
    invented: int
    in_clumps: int  # reported, but not measured one by one
    p95: dict[str, float | None]  # of the absolute errors of the pieces found
    cpu_seconds: float  # a frame


def shoot(case: Case, seed: int) -> tuple[Frame, Cell, list[Placed]]:
    """A frame from the look pose with the camera's true pose, its cell, and what lies in it."""
    cell, scene = _set_up(case)
    with World(cell, scene, seed) as world:
        world.robot.put_arm(look_pose(cell))
        return SimulatedCamera(world, case.lens).capture(), cell, list(world.pieces.values())


def look_at(case: Case, seed: int, camera: str = "rgbd") -> MeasuredLook:
    """The cell is just as its file says, so that the errors are vision's own."""
    return measured_look(*_set_up(case, errors="none", camera=camera), seed, case.lens)


def _set_up(case: Case, **scene_keys: Any) -> tuple[Cell, Scene]:
    scene = Scene.model_validate({"bricks": case.pieces, **scene_keys, **case.scene})
    content = simulated_cell(scene).model_dump()
    content["camera"] |= case.camera
    content["look_pose"] |= case.look_pose
    return Cell.model_validate(content), scene


def run_case(
    name: str,
    seeds: Iterable[int],
    on_frame: Callable[[], None] = lambda: None,
    camera: str = "rgbd",
) -> Result:
    counts: Counter[str] = Counter()
    errors, seconds = [], 0.0
    for seed in seeds:
        look = look_at(CASES[name], seed, camera)
        objects, pieces = look.view.objects, look.pieces
        seconds += look.cpu_seconds
        singles = [item for item in objects if not item.clump]
        pairs = paired(singles, pieces)
        errors += [(*errors_of(*pair), height_error(*pair)) for pair in pairs]
        rest = [piece for piece in pieces if all(piece is not other for _, other in pairs)]
        clumps = [item for item in objects if item.clump]
        clumped = sum(any(_holds(clump, piece) for clump in clumps) for piece in rest)
        empty = sum(not any(_holds(clump, piece) for piece in rest) for clump in clumps)
        counts.update(frames=1, pieces=len(pieces), missed=len(rest) - clumped, in_clumps=clumped)
        counts.update(invented=len(singles) - len(pairs) + empty)
        on_frame()
    p95 = np.percentile(errors, 95, axis=0).round(2).tolist() if errors else [None] * len(ERRORS)
    return Result(
        case=name,
        p95=dict(zip(ERRORS, p95, strict=True)),
        cpu_seconds=round(seconds / counts["frames"], 3),
        **counts,
    )


def paired(
    objects: Sequence[Detection], pieces: Sequence[Placed]
) -> list[tuple[Detection, Placed]]:
    places = (np.reshape([item.position for item in each], (-1, 2)) for each in (objects, pieces))
    apart = np.minimum(cdist(*places), FOUND_WITHIN)
    matches = zip(*linear_sum_assignment(apart), strict=True)
    return [(objects[i], pieces[j]) for i, j in matches if apart[i, j] < FOUND_WITHIN]


def errors_of(item: Detection, placed: Placed) -> tuple[float, ...]:
    """Of length, width and position in millimetres, and of yaw in degrees."""
    length, width = placed.piece.extent[:2]
    period = np.pi / 2 if length == width else np.pi
    turn = (item.yaw - placed.yaw + period / 2) % period - period / 2
    shift = np.hypot(*np.subtract(item.position, placed.position))
    metres = (abs(item.length - length), abs(item.width - width), shift)
    return (*(1000 * each for each in metres), abs(np.degrees(turn)))


def height_error(item: Detection, placed: Placed) -> float:
    """In millimetres, of the top face less its studs."""
    return 1000 * abs(item.height - placed.piece.extent[2])


def _holds(clump: Detection, piece: Placed) -> bool:
    return bool(cv2.pointPolygonTest(clump.footprint.astype(np.float32), piece.position, False) > 0)
