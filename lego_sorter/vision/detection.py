"""The results of vision: one Detection for each object, and a View for a whole frame."""

from dataclasses import dataclass, field

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.height_map import HeightMap

Rgb = tuple[int, int, int]

FAINT_TINT = 0.17  # colour off the table's hue, over the table's level: white, the greys and black
OWN_HUE = 0.36  # and over its own level: dark blue is further off, however dark
NO_SHADOW = 1.3  # of the table's level: no part of what is brighter passes for a shadow
BURNT_OUT = 253  # levels: a mean this high has most of its pixels at the sensor's ceiling


@dataclass(frozen=True, eq=False)
class Appearance:
    """An object's picture, and what a model has made of it."""

    jpeg: bytes = b""  # a square crop, with the long side level
    cover: bytes = b""  # how much of each of its patches the object fills, to 255
    vector: Array = field(default_factory=lambda: np.empty(0, np.float32))  # of unit length
    model: str = ""  # the version of what computed the vector; empty until then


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
    height_assumed: bool = False  # True if nothing measured it
    appearance: Appearance | None = None  # for grouping by kind
    two_coloured: bool = False  # True if another piece may show from under it, or on it

    @property
    def area(self) -> float:
        """Of its footprint."""
        x, y = self.footprint.T
        return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)

    @property
    def is_faint(self) -> bool:
        """Whether it has the table's hue, so that its outline rests on edges and studs alone."""
        colour, table = np.array([self.rgb, self.table_rgb]) + 1.0
        tint = np.linalg.norm(np.cross(colour, table)) / np.linalg.norm(table)
        return bool(
            tint < min(FAINT_TINT * np.linalg.norm(table), OWN_HUE * np.linalg.norm(colour))
        )

    @property
    def is_like_shadow(self) -> bool:
        """Whether a shadow, or the table itself, could have its colour."""
        return self.is_faint and sum(self.rgb) < NO_SHADOW * sum(self.table_rgb)

    @property
    def is_burnt_out(self) -> bool:
        """Whether two channels are clipped, so that grey and tan look white, and lime yellow."""
        return sorted(self.rgb)[1] >= BURNT_OUT


@dataclass(frozen=True)
class View:
    objects: tuple[Detection, ...]
    hidden: str = ""  # why part of the work area was not seen, and the remedy; empty if all was
    beyond: tuple[Detection, ...] = ()  # near the work area, and wholly outside it
    blocked: bool = False  # something reaches in or lies over it, so the arm must keep away
    height_map: HeightMap | None = None  # None only if the view is blocked
