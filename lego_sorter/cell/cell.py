"""The cell file: one description of arm, tool, camera, table and bins, for every node."""

from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import cv2
import numpy as np
from pydantic import Field, model_validator

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.fields import Extent, Number, Section, canonical
from lego_sorter.cell.files import read_yaml, shipped, validated
from lego_sorter.cell.geometry import Box
from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.cell.hardware import Arm, Camera, Gripper, Tool
from lego_sorter.cell.layout import Area, Bin, KeepOut, Table

MAX_BINS = 24
MAX_OBJECTS = 200  # in one look


class LookPose(Section):
    """Where the arm stands while the camera looks."""

    height: Extent = 0.42  # of a wrist camera, straight above the middle of the work area
    joints_deg: tuple[Number, Number, Number, Number, Number, Number, Number] | None = None


class Cell(Section):
    format: Literal[1] = 1
    arm: Arm
    tool: Tool
    gripper: Gripper
    camera: Camera
    look_pose: LookPose = LookPose()
    table: Table
    bins: Annotated[tuple[Bin, ...], Field(min_length=1, max_length=MAX_BINS)]
    keep_out: Annotated[tuple[KeepOut, ...], Field(max_length=100)] = ()
    grouping: GroupingSettings = GroupingSettings()

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        areas = {"the work area": self.table.work_area}
        areas |= {f"bin {index}": area for index, area in enumerate(self.bins)}
        for first, second in combinations(areas, 2):
            if _overlap(areas[first], areas[second]):
                raise ValueError(f"{first} and {second} overlap")
        if (self.grouping.n_clusters or 0) > len(self.bins):
            raise ValueError(f"grouping.n_clusters should be 1 to {len(self.bins)}, one per bin")
        return self

    def obstacles(self) -> list[Box]:
        """Everything but the table that the arm must not touch."""
        boxes = [zone.box for zone in self.keep_out]
        for index, container in enumerate(self.bins):
            boxes += container.boxes(f"bin {index}", self.table.height)
        if self.camera.mount == "fixed":
            boxes.append(self.camera.housing_box)
        return boxes

    def flange_boxes(self) -> list[Box]:
        """What is bolted to the flange, in its frame, less the fingers."""
        on_wrist = [self.camera.housing_box] if self.camera.mount == "wrist" else []
        return [self.tool.body_box, *on_wrist]


def load_cell(path: Path) -> Cell:
    content = read_yaml(path)
    for part in ("arm", "gripper", "camera"):
        section = content.get(part)
        if isinstance(section, dict) and section.get("driver") is not None:
            content[part] = _with_preset(part, section, path)
    return validated(Cell, content, path)


def _with_preset(part: str, section: dict[str, Any], path: Path) -> dict[str, Any]:
    presets = {file.stem: file for file in sorted(shipped(f"config/{part}s").glob("*.yaml"))}
    driver = canonical(str(section["driver"]))
    if driver not in presets:
        choices = ", ".join(presets)
        raise BadInput(f"{path}: {part}.driver: '{section['driver']}' should be one of {choices}")
    return read_yaml(presets[driver]) | section | {"driver": driver}


def _overlap(first: Area, second: Area) -> bool:
    shared, _ = cv2.intersectConvexConvex(np.float32(first.corners), np.float32(second.corners))
    return shared > 1e-6
