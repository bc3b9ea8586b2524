"""Find the things that lie on a table, in any picture of it."""

from dataclasses import dataclass

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision.bodies import find_bodies
from lego_sorter.vision.contrast import Contrast, contrast_with
from lego_sorter.vision.ground import Ground, find_ground


@dataclass(frozen=True, eq=False)
class Findings:
    ground: Ground
    contrast: Contrast
    plain: Array  # masks: objects that no shadow could be taken for
    faint: Array  # objects that show by their edges; their own shadows may be included


def find(image: Array, searched: Array, largest: float) -> Findings:
    ground = find_ground(image, searched, largest)
    contrast = contrast_with(ground)
    return Findings(ground, contrast, *find_bodies(ground, contrast, searched))
