"""The results of vision: one Detection for each object, and a View for a whole frame."""

from dataclasses import dataclass, field

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.height_map import HeightMap

Rgb = tuple[int, int, int]


@dataclass(frozen=True, eq=False)
class Detection:
    """On a cell, lengths are metres in the base frame; in a photograph they are pixels."""

    rgb: Rgb
    table_rgb: Rgb  # the table beside it, in the same light
    length: float
    width: float
    position: tuple[float, float] = (0.0, 0.0)
    yaw: float = 0.0  # of the long side
    whole: bool = True  # False if cut by the edge of the image or of the work area
    clump: bool = False  # True if it looks like several objects that touch
    outline: Array = field(default_factory=lambda: np.empty((0, 2)))  # pixels
    footprint: Array = field(default_factory=lambda: np.empty((0, 2)))  # on the table
    height: float = 0.0  # less any studs; 0 in a photograph
    max_height: float = 0.0  # that no part of it passes, given how well the height is known
    obstacle: bool = False  # True if it is too big to be a few pieces: never picked or pushed


@dataclass(frozen=True)
class View:
    objects: tuple[Detection, ...]
    hidden: str = ""  # why part of the work area was not seen, and the remedy; empty if all was
    beyond: tuple[Detection, ...] = ()  # near the work area, and wholly outside it
    blocked: bool = False  # something reaches in or lies over it, so the arm must keep away
    height_map: HeightMap | None = None  # None only if the view is blocked
