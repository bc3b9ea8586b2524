"""What `lego-sorter calibrate` found out about a cell, and how well a cell is known."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from lego_sorter.cell.fields import Number, Section

Slope = Annotated[Number, Field(ge=-0.05, le=0.05)]


class Survey(Section):
    """The table as the shut fingertips feel it, so with any error of `tool.length` in it."""

    format: Literal[1] = 1
    height: Annotated[Number, Field(ge=-1, le=1)]  # at the middle of the work area
    slope: tuple[Slope, Slope] = (0, 0)  # its rise along the base's x and y
    empty_table: str | None = None  # the file of the bare table's picture


@dataclass(frozen=True)
class Accuracy:
    """The most by which a cell may differ from its file, along or about each axis."""

    height: float  # metres: the table's and the tool's length together, at the work area's middle
    tilt: float  # radians, of the table
    camera_position: float  # metres
    camera_angle: float  # radians
    focal_length: float  # a share of it


SURVEYED = Accuracy(0.0004, np.radians(0.05), 0.0007, np.radians(0.15), 0.003)
BY_RULER = Accuracy(0.0015, np.radians(0.2), 0.002, np.radians(0.5), 0.01)
