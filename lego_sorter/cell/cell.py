"""The cell file: one description of arm, tool, camera, table and bins, for every node."""

import io
import json
from contextlib import suppress
from hashlib import sha256
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
from numpy.typing import ArrayLike
from pydantic import AfterValidator, Field, model_validator
from ruamel.yaml import YAML
from scipy.spatial.transform import Rotation
from typing_extensions import Self

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.fields import Count, Extent, Number, Section, canonical
from lego_sorter.cell.files import read_yaml, validated
from lego_sorter.cell.geometry import Array, Box, Pose
from lego_sorter.cell.grouping import MAX_BINS, GroupingSettings
from lego_sorter.cell.hardware import Arm, Camera, Gripper, Tool
from lego_sorter.cell.layout import Area, Bin, KeepOut, Table, bin_label
from lego_sorter.cell.shipped import shipped
from lego_sorter.cell.survey import BY_RULER, SURVEYED, Accuracy, Survey

FORMAT = 1
MAX_OBJECTS = 200  # in one look
GRIPPER_PRESET_KEYS = ("interface", "action", "joint", "joint_states", "stroke", "effort")
DRIVER_NAMES = {
    "arm": ("joint_states", "action", "base_frame", "external_torques"),
    "gripper": ("joint_states", "action"),
    "camera": ("image", "info", "depth"),
}


def _known_format(number: int) -> int:
    if number != FORMAT:
        raise ValueError(f"should be {FORMAT}, the format that this release reads")
    return number


class LookPose(Section):
    """Where the arm stands while the camera looks."""

    height: Extent = 0.42  # of a wrist camera, straight above the middle of the work area
    joints_deg: tuple[Number, Number, Number, Number, Number, Number, Number] | None = None


class Cell(Section):
    """A validated cell file. Lengths are in metres, and angles in degrees where a key says so."""

    format: Annotated[Count, AfterValidator(_known_format)] = FORMAT
    arm: Arm
    tool: Tool
    gripper: Gripper
    camera: Camera
    look_pose: LookPose = LookPose()
    table: Table
    bins: Annotated[tuple[Bin, ...], Field(min_length=1, max_length=MAX_BINS)]
    keep_out: Annotated[tuple[KeepOut, ...], Field(max_length=100)] = ()
    grouping: GroupingSettings = GroupingSettings()
    survey: Survey | None = None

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

    @property
    def is_simulated(self) -> bool:
        return self.arm.action.startswith("sim/")

    @property
    def bin_names(self) -> list[str]:
        """Empty for a bin that has none."""
        return [container.name or "" for container in self.bins]

    def bin_label(self, index: int) -> str:
        return bin_label(index, self.bin_names)

    @property
    def camera_frame(self) -> str:
        """Our own name in tf for the optical frame: the camera's driver may publish its own."""
        return f"{self.arm.base_frame}_sorter_camera"

    @property
    def accuracy(self) -> Accuracy:
        return SURVEYED if self.survey else BY_RULER

    def touch_height(self, points: ArrayLike) -> Array:
        """The tool's z at which the shut fingertips meet the table, at points (..., 2)."""
        offsets = np.asarray(points) - self.table.work_area.centre
        if self.survey is None:
            return np.full(offsets.shape[:-1], self.table.height)
        return self.survey.height + offsets @ self.survey.slope

    def digest(self) -> str:
        """A hash of the settings on which the planner and the feature extractor must agree.

        The picture of the empty table counts by its content, wherever each host keeps it.
        """
        own: Any = {
            "grouping": True,
            "bins": {"__all__": {"name"}},
            "arm": {"speed", "tool_speed", "silence", "contact_force"},
            "survey": {"empty_table"},
        }
        digest = sha256(self.model_dump_json(exclude=own).encode())
        if self.survey and self.survey.empty_table:
            with suppress(OSError):  # which leaves it unlike that of a node that has the picture
                digest.update(Path(self.survey.empty_table).read_bytes())
        return digest.hexdigest()

    def with_empty_table(self, file: str | None) -> "Cell":
        """This cell with another file for its survey's picture. An unsurveyed one is unchanged."""
        survey = self.survey and self.survey.model_copy(update={"empty_table": file})
        return self.model_copy(update={"survey": survey})

    def simulated(self, n_bins: int) -> "Cell":
        """This cell with its first `n_bins` bins, and every driver under `sim/`."""
        content = self.model_dump()
        content["bins"] = content["bins"][:n_bins]
        if self.grouping.n_clusters:
            content["grouping"]["n_clusters"] = min(self.grouping.n_clusters, n_bins)
        for part, keys in DRIVER_NAMES.items():
            for key in keys:
                if name := content[part][key]:
                    content[part][key] = "sim/" + name.removeprefix("sim/").lstrip("/")
        if self.camera.exposure:
            content["camera"]["exposure"]["node"] = "simulator"
        return Cell.model_validate(content)

    def obstacles(self) -> list[Box]:
        """Everything but the table that the arm must not touch, in the base frame."""
        boxes = [zone.box for zone in self.keep_out]
        for index, container in enumerate(self.bins):
            boxes += container.boxes(self.bin_label(index), self.table.height)
        if self.camera.mount == "fixed":
            boxes.append(self.camera.housing_box)
        return boxes

    def flange_boxes(self) -> list[Box]:
        """What is bolted to the flange, in its frame, less the fingers."""
        on_wrist = [self.camera.housing_box] if self.camera.mount == "wrist" else []
        return [self.tool.body_box, *on_wrist]


def load_cell(path: Path) -> Cell:
    return cell_from(read_yaml(path), path)


def cell_from(content: dict[str, Any], path: Path) -> Cell:
    """Validate a cell file's content, with driver presets filled in.

    `path` is named in messages, and `survey.empty_table` is relative to it.
    """
    content = dict(content)
    for part in ("arm", "gripper", "camera"):
        section = content.get(part)
        if isinstance(section, dict) and section.get("driver") is not None:
            content[part] = _with_preset(part, section, path)
            if part == "gripper":
                content["tool"] = _with_stock_tool(content.get("tool"), content[part], section)
    try:
        cell = validated(Cell, content, path)
    except BadInput as error:
        # Where a preset was meant to state all of these, it is the preset that is missing.
        preset = ", ".join(f"gripper.{key}" for key in GRIPPER_PRESET_KEYS)
        raise BadInput(str(error).replace(preset, "gripper.driver")) from None
    if cell.survey and cell.survey.empty_table:
        return cell.with_empty_table(str(path.resolve().parent / cell.survey.empty_table))
    return cell


def stated_pose(pose: Array) -> Pose:
    """A 4 × 4 transform as a cell file states it: to 0.01 mm and 0.001°."""
    angles = Rotation.from_matrix(pose[:3, :3]).as_euler("xyz", degrees=True)
    return Pose(xyz=pose[:3, 3].round(5).tolist(), rpy_deg=angles.round(3).tolist())


def with_camera_pose(path: Path, pose: Array | None, survey: Survey | None = None) -> str:
    """The text of a cell file with `camera.pose` and `survey` replaced, and its comments kept.

    `pose` is the optical frame in the flange's frame for a wrist camera, else in the base's. What
    is None stays as the file has it.
    """
    editor, text = YAML(), io.StringIO()
    content = read_yaml(path, "rt")
    if pose is not None:
        content["camera"]["pose"] = editor.load(json.dumps(stated_pose(pose).model_dump()))
    if survey is not None:
        content["survey"] = editor.load(json.dumps(survey.model_dump(exclude_none=True)))
    editor.indent(sequence=4, offset=2)
    editor.width = 200
    editor.dump(content, text)
    return text.getvalue()


def _with_preset(part: str, section: dict[str, Any], path: Path) -> dict[str, Any]:
    presets = {file.stem: file for file in sorted(shipped(f"config/{part}s").glob("*.yaml"))}
    driver = canonical(str(section["driver"]))
    if driver not in presets:
        choices = ", ".join(presets)
        raise BadInput(f"{path}: {part}.driver: '{section['driver']}' should be one of {choices}")
    preset = read_yaml(presets[driver])
    if section.get("flange_frame", preset.get("flange_frame")) != preset.get("flange_frame"):
        preset.pop("flange_frame_at", None)  # it tells of the preset's own frame
    return preset | section | {"driver": driver}


def _with_stock_tool(stated: Any, gripper: dict[str, Any], own: dict[str, Any]) -> Any:
    """The section `tool`, filled in with what a preset has brought into `gripper`."""
    stock = {} if "tool" in own else gripper.pop("tool", {})
    if not (stock and isinstance(stated, dict | None)):
        return stated
    stated = stated or {}
    if "finger" in stated:  # other fingers have another length and root
        stock = {"body": stock["body"]}
    return stock | stated


def _overlap(first: Area, second: Area) -> bool:
    """Whether two areas share more than a square millimetre."""
    shared, _ = cv2.intersectConvexConvex(np.float32(first.corners), np.float32(second.corners))
    return shared > 1e-6
