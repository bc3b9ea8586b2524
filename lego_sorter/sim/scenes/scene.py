"""The scene file: what lies on the simulated table, and in what light."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, model_validator
from typing_extensions import Self

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.fields import (
    AnySpelling,
    Count,
    InMetres,
    Number,
    Section,
)
from lego_sorter.cell.files import read_yaml, validated
from lego_sorter.cell.grouping import GroupBy
from lego_sorter.cell.shipped import shipped
from lego_sorter.sim.scenes.mesh_file import with_mesh_files
from lego_sorter.sim.scenes.pieces import MAX_PIECES, Brick, Other


class Scene(Section):
    """A validated scene file. `gap` is the least distance between scattered pieces, in metres."""

    bins: Annotated[Count, Field(ge=1)] = 3
    lighting: Annotated[Literal["even", "ordinary", "harsh"], AnySpelling] = "ordinary"
    table: Annotated[Literal["grey", "white", "dark", "wood", "marked"], AnySpelling] = "grey"
    camera: Annotated[Literal["rgbd", "colour"], AnySpelling] = "rgbd"  # of the built-in cell
    by: GroupBy = "both"  # that the built-in cell starts with
    errors: Annotated[Literal["none", "usual", "poor"], AnySpelling] = "usual"
    gap: Annotated[Number, Field(ge=0, le=0.5), InMetres] = 0.02
    pile: bool = False  # the small pieces are tipped from a box, and lie as they fall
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

    def is_tipped(self, piece: Brick | Other) -> bool:
        return self.pile and piece.at is None and not piece.is_bulky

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
    return validated(Scene, with_mesh_files(read_yaml(path), path), path)
