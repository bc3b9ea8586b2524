"""The results of vision: one Detection for each object, and a View for a whole frame."""

from dataclasses import dataclass, field

import numpy as np

from lego_sorter.cell.geometry import Array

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


@dataclass(frozen=True)
class View:
    objects: tuple[Detection, ...]
    hidden: str = ""  # why part of the work area was not seen; empty if all of it was
    beyond: tuple[Detection, ...] = ()  # near the work area, and wholly outside it
