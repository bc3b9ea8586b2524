"""The pieces of a scene file: bricks of each kind, and other things. Lengths are metres."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field, model_validator
from typing_extensions import Self

from lego_sorter.cell.fields import (
    AnySpelling,
    Coordinate,
    Count,
    InMetres,
    Number,
    Section,
    canonical,
)
from lego_sorter.sim.scenes.mesh_file import read_mesh

MAX_PIECES = 100
PITCH = 0.008  # metres from stud to stud
PLAY = 0.0002  # by which a brick is shorter than its studs' pitch
BRICK_HEIGHT = 0.0096
PLATE_HEIGHT = 0.0032
STUD_HEIGHT = 0.0017
STUD_DIAMETER = 0.0048
# Metres. What is taller or longer is no small part, to be pushed about: a mug, a can, a hand.
BULKY_HEIGHT, BULKY_LENGTH = 0.04, 0.1
SHEET_THICKNESS = 0.003  # metres: a cloth or a paper, which a bin can stand on

# sRGB, from LDraw.
COLOURS = {
    "red": 0xB40000,
    "green": 0x00852B,
    "blue": 0x1E5AA8,
    "yellow": 0xFAC80A,
    "white": 0xF4F4F4,
    "black": 0x1B2A34,
    "grey": 0x969696,
    "dark grey": 0x646464,
    "orange": 0xD67923,
    "lime": 0xA5CA18,
    "tan": 0xB0A06F,
    "brown": 0x5F3109,
    "dark red": 0x720012,
    "dark blue": 0x19325A,
    "azure": 0x68C3E2,
}


def _colour(name: Any) -> str:
    name = canonical(str(name)).replace("_", " ")
    if name not in COLOURS:
        raise ValueError("should be one of " + ", ".join(COLOURS))
    return name


def _studs(size: Any) -> str:
    match = re.fullmatch(r"\s*(\d{1,2})\s*[xX×]\s*(\d{1,2})\s*", str(size))
    short, long = sorted(map(int, match.groups())) if match else (0, 0)
    if not (1 <= short <= 8 and long <= 16):
        raise ValueError("should be studs by studs, such as 2x4, from 1x1 to 8x16")
    return f"{short}x{long}"


class Piece(Section):
    """The keys that bricks and other things share. `at` is in metres in the base frame."""

    colour: Annotated[str, BeforeValidator(_colour)]
    count: Annotated[Count, Field(ge=0, le=MAX_PIECES)] = 1
    at: tuple[Coordinate, Coordinate] | None = None
    yaw_deg: Number | None = None

    @model_validator(mode="before")
    @classmethod
    def _either_spelling(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and "colour" not in keys:
            return {"colour" if key == "color" else key: value for key, value in keys.items()}
        return keys

    @model_validator(mode="after")
    def _one_to_a_place(self) -> Self:
        if self.at is not None and self.count > 1:
            raise ValueError("only one piece can lie `at` a place; drop `at` or `count`")
        return self

    @property
    def rgb(self) -> tuple[int, ...]:
        return tuple(COLOURS[self.colour].to_bytes(3, "big"))

    @property
    def is_bulky(self) -> bool:
        """Whether knocking or shoving it is a collision."""
        return False

    @property
    def is_sheet(self) -> bool:
        """Whether it is bulky, but thin enough to lie under a bin."""
        return False


class Brick(Piece):
    """A LEGO piece, whose `size` counts studs. A slope has one row of studs."""

    size: Annotated[str, BeforeValidator(_studs)]
    kind: Annotated[Literal["brick", "plate", "tile", "slope", "round", "duplo"], AnySpelling] = (
        "brick"
    )
    lying: Annotated[Literal["upright", "on_side", "upside_down"], AnySpelling] = "upright"

    @model_validator(mode="after")
    def _is_made(self) -> Self:
        if self.kind == "round" and len(set(self.studs)) > 1:
            raise ValueError("a round piece is as long as it is wide, such as 2x2")
        if self.kind == "slope" and self.size == "1x1":
            raise ValueError("a slope is 1x2 or larger")
        return self

    @property
    def label(self) -> str:
        return self.size if self.kind == "brick" else f"{self.size} {self.kind}"

    @property
    def scale(self) -> int:
        return 2 if self.kind == "duplo" else 1

    @property
    def studs(self) -> tuple[int, int]:
        """The number of studs along the length and along the width."""
        short, long = map(int, self.size.split("x"))
        return long, short

    @property
    def body(self) -> tuple[float, float, float]:
        """Length, width and height in metres when upright, less the studs."""
        length, width = (count * PITCH * self.scale - PLAY for count in self.studs)
        is_flat = self.kind in ("plate", "tile")
        return length, width, PLATE_HEIGHT if is_flat else BRICK_HEIGHT * self.scale

    @property
    def stud_height(self) -> float:
        return 0.0 if self.kind == "tile" else STUD_HEIGHT * self.scale

    @property
    def extent(self) -> tuple[float, float, float]:
        """Its box in metres, as it lies. Studs count where they touch the table or a finger."""
        length, width, height = self.body
        tall = height + self.stud_height
        if self.lying == "on_side":
            return length, tall, width
        return length, width, height if self.lying == "upright" else tall


Side = Annotated[Number, Field(ge=0.001, le=1), InMetres]


# An M6 × 30 screw, an M8 nut and washer, and a 5 mm hexagon key.
USUAL_EXTENTS = {
    "screw": (0.036, 0.01, 0.01),
    "nut": (0.015, 0.013, 0.0065),
    "washer": (0.016, 0.016, 0.0016),
    "key": (0.08, 0.028, 0.005),
}


class Other(Piece):
    """A thing that is no brick, in the box `extent`. A cylinder stands on its end."""

    shape: Annotated[
        Literal["box", "cylinder", "screw", "nut", "washer", "key", "mesh"], AnySpelling
    ]
    extent: tuple[Side, Side, Side]
    file: str | None = None  # of a mesh

    @model_validator(mode="before")
    @classmethod
    def _usual_extent(cls, keys: Any) -> Any:
        if not isinstance(keys, dict) or "extent" in keys:
            return keys
        shape = canonical(str(keys.get("shape")))
        if shape == "mesh" and keys.get("file"):
            return keys | {"extent": np.ptp(read_mesh(str(keys["file"])), axis=(0, 1)).tolist()}
        return keys | {"extent": USUAL_EXTENTS[shape]} if shape in USUAL_EXTENTS else keys

    @model_validator(mode="after")
    def _is_made(self) -> Self:
        length, width, height = self.extent
        if self.shape in ("cylinder", "washer") and length != width:
            raise ValueError(f"a {self.shape}'s extent is [diameter, diameter, height]")
        if self.shape == "screw" and not length > width == height:
            raise ValueError("a screw's extent is [length, head's diameter, head's diameter]")
        if self.shape == "key" and min(length, width) <= height:
            raise ValueError("a key's extent is [long leg, short leg, thickness]")
        if (self.shape == "mesh") != bool(self.file):
            raise ValueError("a mesh needs a `file`, and no other shape has one")
        if self.file:
            read_mesh(self.file)
        return self

    @property
    def label(self) -> str:
        return Path(self.file).stem if self.file else self.shape

    @property
    def is_bulky(self) -> bool:
        return self.extent[2] > BULKY_HEIGHT or max(self.extent) > BULKY_LENGTH

    @property
    def is_sheet(self) -> bool:
        return self.is_bulky and self.extent[2] <= SHEET_THICKNESS
