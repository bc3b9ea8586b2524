"""Cells, scenes and objects for the tests."""

import json
import subprocess
import sys
from contextlib import contextmanager

from lego_sorter.cell.cell import cell_from
from lego_sorter.cell.files import read_yaml
from lego_sorter.cell.geometry import rectangle
from lego_sorter.sim.drivers.driver_set import Drivers
from lego_sorter.sim.local_cell import LocalCell
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.scenes.cell import SIM_CELL
from lego_sorter.sim.scenes.scene import Scene
from lego_sorter.vision.detection import Detection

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
