"""The scene file: what lies on the simulated table, and in what light."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator
from typing_extensions import Self

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.fields import (
    AnySpelling,
    Coordinate,
    Count,
    InMetres,
    Number,
    Section,
    canonical,
)
from lego_sorter.cell.files import read_yaml, validated
from lego_sorter.cell.shipped import shipped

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
    """A brick, plate or Duplo brick, whose `size` counts studs."""

    size: Annotated[str, BeforeValidator(_studs)]
    kind: Annotated[Literal["brick", "plate", "duplo"], AnySpelling] = "brick"
    lying: Annotated[Literal["upright", "on_side", "upside_down"], AnySpelling] = "upright"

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
        return length, width, PLATE_HEIGHT if self.kind == "plate" else BRICK_HEIGHT * self.scale

    @property
    def extent(self) -> tuple[float, float, float]:
        """Its box in metres, as it lies. Studs count where they touch the table or a finger."""
        length, width, height = self.body
        tall = height + STUD_HEIGHT * self.scale
        if self.lying == "on_side":
            return length, tall, width
        return length, width, height if self.lying == "upright" else tall


Side = Annotated[Number, Field(ge=0.001, le=1), InMetres]


class Other(Piece):
    """A thing that is no brick. A cylinder stands on its end."""

    shape: Annotated[Literal["box", "cylinder"], AnySpelling]
    extent: tuple[Side, Side, Side]

    @model_validator(mode="after")
    def _round(self) -> Self:
        if self.shape == "cylinder" and self.extent[0] != self.extent[1]:
            raise ValueError("a cylinder's extent is [diameter, diameter, height]")
        return self

    @property
    def label(self) -> str:
        return self.shape

    @property
    def is_bulky(self) -> bool:
        return self.extent[2] > BULKY_HEIGHT or max(self.extent) > BULKY_LENGTH

    @property
    def is_sheet(self) -> bool:
        return self.is_bulky and self.extent[2] <= SHEET_THICKNESS


class Scene(Section):
    """A validated scene file. `gap` is the least distance between scattered pieces, in metres."""

    bins: Annotated[Count, Field(ge=1)] = 3
    lighting: Annotated[Literal["even", "ordinary", "harsh"], AnySpelling] = "ordinary"
    table: Annotated[Literal["grey", "white", "dark", "wood", "marked"], AnySpelling] = "grey"
    camera: Annotated[Literal["rgbd", "colour"], AnySpelling] = "rgbd"  # of the built-in cell
    errors: Annotated[Literal["none", "usual", "poor"], AnySpelling] = "usual"
    gap: Annotated[Number, Field(ge=0, le=0.5), InMetres] = 0.02
    board: bool = False  # the calibration board, where `lego-sorter calibrate` expects it
    finger_friction: Annotated[Number, Field(ge=0, le=2)] = 1.0
    bricks: Annotated[tuple[Brick, ...], BeforeValidator(lambda listed: listed or ())] = ()
    others: tuple[Other, ...] = ()

    @model_validator(mode="after")
    def _not_too_many(self) -> Self:
        total = sum(piece.count for piece in (*self.bricks, *self.others))
        if total > MAX_PIECES:
            raise ValueError(f"{total} pieces are over the limit of {MAX_PIECES}")
        return self

    @property
    def pieces(self) -> list[Brick | Other]:
        """Every piece, each repeated by its `count`."""
        listed: list[Brick | Other] = [*self.bricks, *self.others]
        return [piece for piece in listed for _ in range(piece.count)]


def named_scenes() -> dict[str, Path]:
    return {file.stem: file for file in sorted(shipped("sim/scenes").glob("*.yaml"))}


def load_scene(name_or_file: str) -> Scene:
    """Load a built-in scene by name, or else a scene file by path."""
    named = named_scenes()
    path = named.get(name_or_file.lower().replace("_", "-"), Path(name_or_file).expanduser())
    if not path.is_file():
        raise BadInput(f"no scene '{name_or_file}'; give a YAML file or one of {', '.join(named)}")
    return validated(Scene, read_yaml(path), path)
