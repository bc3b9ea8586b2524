"""Cells, scenes and objects for the tests."""

import json
import subprocess
import sys
from contextlib import contextmanager

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from lego_sorter.cell.cell import cell_from
from lego_sorter.cell.files import read_yaml
from lego_sorter.cell.geometry import Box, rectangle, transform
from lego_sorter.cell.height_map import BARE, NOBODY, OCCUPIED, HeightMap
from lego_sorter.execution.ports import Observation, Request
from lego_sorter.sim.drivers.driver_set import Drivers
from lego_sorter.sim.local_cell import LocalCell
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.scenes.cell import SIM_CELL
from lego_sorter.sim.scenes.scene import Scene
from lego_sorter.vision.detection import Detection, View
from lego_sorter.vision.masks import rasterised

COMMAND = [sys.executable, "-m", "lego_sorter.cli.main"]
RGB = {
    "red": (180, 10, 10),
    "green": (10, 130, 45),
    "blue": (30, 90, 170),
    "yellow": (250, 200, 10),
}
FIXED_CAMERA = {"mount": "fixed", "pose": {"xyz": [0.6, 0, 0.75], "rpy_deg": [180, 0, 90]}}


def cell_content(**changes):
    """The simulated cell's file, with some keys of some sections replaced."""
    content = read_yaml(SIM_CELL)
    for name, change in changes.items():
        content[name] = content.get(name, {}) | change if isinstance(change, dict) else change
    return content


def cell_with(**changes):
    return cell_from(cell_content(**changes), SIM_CELL)


def bricks(*listed, **keys):
    """A scene from entries such as "2x4 green 3", or dicts as in a scene file."""
    entries = [
        dict(zip(("size", "colour", "count"), entry.split(), strict=False))
        if isinstance(entry, str)
        else entry
        for entry in listed
    ]
    return Scene(bricks=entries, **keys)


@contextmanager
def local_cell(scene, seed=0, cell=None, believed=None):
    with World((cell or cell_with()).simulated(scene.bins), scene, seed) as world:
        yield LocalCell(Drivers(world), believed and believed.simulated(scene.bins))


def brick(colour, studs=(4, 2), at=(0.55, 0.0), **fields):
    length, width = (count * 0.008 - 0.0002 for count in studs)
    fields = {"height": 0.0096, "max_height": 0.0136} | fields
    fields.setdefault("footprint", rectangle(at, (length, width), 0))
    return Detection(RGB[colour], (150, 150, 150), length, width, at, **fields)


def bins_by_class(truth):
    found = {}
    for piece in truth:
        found.setdefault(f"{piece['size']} {piece['colour']}", set()).add(piece["bin"])
    return found


def each_class_has_its_own_bin(truth):
    bins = list(bins_by_class(truth).values())
    used = set().union(*bins)
    return None not in used and len(used) == len(bins) == sum(map(len, bins))


def read_json(path):
    return json.loads(path.read_bytes())


def lego_sorter(*arguments, prefix=(), **options):
    command = [*prefix, *COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=200, **options)


def map_of(objects, cell):
    """A height map of the work area and 60 mm around it, bare but for these detections."""
    area = cell.table.work_area
    shape = tuple(int(1000 * side) + 120 for side in area.size[::-1])
    corner = np.subtract(area.centre, np.array(shape[::-1]) / 2000)
    owner = np.full(shape, NOBODY, np.int16)
    ceiling = np.zeros(shape, np.float32)
    for index, each in enumerate(objects):
        cells = rasterised(shape, (each.footprint - corner) * 1000)
        owner[cells], ceiling[cells] = index, each.max_height
    state = np.where(owner == NOBODY, BARE, OCCUPIED).astype(np.uint8)
    return HeightMap(np.column_stack([0.001 * np.eye(2), corner]), state, ceiling, owner)


def see_the_truth(local):
    """Have a cell's looks answered from the physics, which is quick and tests all but vision."""
    world, area = local.world, local.cell.table.work_area

    def detection(body):
        piece = world.pieces[body].piece
        position, turn = world.bullet.getBasePositionAndOrientation(body)
        pose = transform(position, Rotation.from_quat(turn).as_matrix())
        corners = Box("", pose, np.array(piece.extent)).corners
        centre, size, angle = cv2.minAreaRect(np.float32(1000 * corners[:, :2]))
        centre, size, yaw = np.divide(centre, 1000), np.divide(size, 1000), np.radians(angle)
        footprint, height = (
            rectangle(centre, size, yaw),
            corners[:, 2].max() - local.cell.table.height,
        )
        return Detection(
            tuple(piece.rgb),
            (150, 150, 150),
            size.max(),
            size.min(),
            tuple(centre),
            yaw + np.pi / 2 * (size[1] > size[0]),
            whole=bool(area.depth_of(footprint).min() >= 0),
            footprint=footprint,
            height=height,
            max_height=height + 0.004,
            obstacle=bool(size.min() > 0.075 or size.max() > 0.15),
        )

    def look(side=None):
        lying = [
            body
            for body in world.pieces
            if not world.bullet.getContactPoints(body, world.robot.body)
        ]
        found = list(map(detection, lying))
        inside = [each for each in found if area.depth_of(each.footprint).max() > 0]
        beyond = [each for each in found if -0.06 < area.depth_of(each.footprint).max() <= 0]
        height_map = map_of(inside + beyond, local.cell)
        height_map.owner[height_map.owner >= len(inside)] = NOBODY
        request = Request()
        request.finish(Observation(None, View(tuple(inside), "", tuple(beyond), False, height_map)))
        return request

    local.look = look
    return local
