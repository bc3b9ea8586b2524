"""Format 1 of the ledger: its values as they are stored. docs/files.md describes them."""

from dataclasses import replace

import numpy as np
from pydantic import Base64Bytes, Field
from typing_extensions import Self

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.fields import Section
from lego_sorter.cell.geometry import Box
from lego_sorter.cell.layout import Bin
from lego_sorter.motion.grasps import Grasp
from lego_sorter.sorting.features import By
from lego_sorter.sorting.groups import Grouping
from lego_sorter.sorting.illumination import Cast
from lego_sorter.state.ambiguity import BOTH_WAYS
from lego_sorter.state.assignments import Assignment
from lego_sorter.state.grip import Grip
from lego_sorter.state.track import State, Track
from lego_sorter.vision.detection import Appearance, Detection, Rgb

Point = tuple[float, float]


class CellRecord(Section):
    """What a ledger was made for. A bin may be renamed."""

    simulated: bool
    bins: list[Bin]

    @classmethod
    def of(cls, cell: Cell) -> Self:
        bins = [container.model_copy(update={"name": None}) for container in cell.bins]
        return cls(simulated=cell.is_simulated, bins=bins)


class AppearanceRecord(Section):
    """Each but `model` is Base64. The vector is of little-endian float32."""

    jpeg: Base64Bytes
    cover: Base64Bytes
    vector: Base64Bytes
    model: str

    @classmethod
    def of(cls, seen: Appearance) -> Self:
        vector = seen.vector.astype("<f4").tobytes()
        return cls.model_construct(
            jpeg=seen.jpeg, cover=seen.cover, vector=vector, model=seen.model
        )

    def restored(self) -> Appearance:
        return Appearance(self.jpeg, self.cover, np.frombuffer(self.vector, "<f4"), self.model)


class DetectionRecord(Section):
    rgb: Rgb
    table_rgb: Rgb
    length: float
    width: float
    height: float
    max_height: float
    position: Point
    yaw: float
    whole: bool
    clump: bool
    obstacle: bool
    footprint: list[Point]
    height_assumed: bool = False
    appearance: AppearanceRecord | None = None

    @classmethod
    def of(cls, seen: Detection) -> Self:
        names = cls.model_fields.keys() - {"appearance"}
        values = {name: np.asarray(getattr(seen, name)).tolist() for name in names}
        appearance = AppearanceRecord.of(seen.appearance) if seen.appearance else None
        return cls(**values, appearance=appearance)

    def restored(self) -> Detection:
        appearance = self.appearance.restored() if self.appearance else None
        footprint = np.reshape(self.footprint, (-1, 2))
        return replace(Detection(**dict(self)), appearance=appearance, footprint=footprint)


class ObjectRecord(Section):
    id: int
    state: State
    bin: int | None = Field(ge=0)
    released_over: Point | None
    measured: DetectionRecord
    cast: Cast
    grouped: bool  # false for a heap, and for what no grasp or bin could take

    @classmethod
    def of(cls, each: Track) -> Self:
        return cls(
            id=each.id,
            state=each.state,
            bin=each.bin,
            released_over=None if each.released_over is None else each.released_over.tolist(),
            measured=DetectionRecord.of(each.measured),
            cast=each.cast,
            grouped=each.is_single and not each.unfit,
        )

    def restored(self) -> Track:
        track = Track(self.id, self.measured.restored(), self.state, self.bin, cast=self.cast)
        track.released_over = None if self.released_over is None else np.array(self.released_over)
        track.doubts = () if self.grouped else BOTH_WAYS  # until the next look
        return track


class AssignmentRecord(Section):
    example: DetectionRecord
    cast: Cast
    by: By
    bin: int | None = Field(ge=0)

    @classmethod
    def of(cls, each: Assignment) -> Self:
        return cls(
            example=DetectionRecord.of(each.example), cast=each.cast, by=each.by, bin=each.bin
        )

    def restored(self) -> Assignment:
        return Assignment(self.example.restored(), self.cast, self.by, self.bin)


class JawsRecord(Section):
    """A grasp that was begun. Lengths are metres, and angles radians."""

    object: int
    position: Point
    height: float
    yaw: float
    object_width: float
    opening: float
    margins: Point
    load_size: tuple[float, float, float]  # a box around the object, in the tool's frame
    load_pose: list[tuple[float, float, float, float]] = Field(min_length=4, max_length=4)
    settled_width: float | None
    released_at: list[float] | None = Field(min_length=7, max_length=7)

    @classmethod
    def of(cls, grip: Grip) -> Self | None:
        if not (grip.target and (grasp := grip.grasp)):
            return None
        return cls(
            object=grip.target.id,
            position=grasp.position.tolist(),
            height=grasp.height,
            yaw=grasp.yaw,
            object_width=grasp.width,
            opening=grasp.opening,
            margins=grasp.margins.tolist(),
            load_size=grasp.carried.size.tolist(),
            load_pose=grasp.carried.pose.tolist(),
            settled_width=grip.width,
            released_at=None if grip.released_at is None else grip.released_at.tolist(),
        )

    def restored(self, target: Track) -> Grip:
        load = Box("the object", np.array(self.load_pose), np.array(self.load_size))
        position, margins = np.array(self.position), np.array(self.margins)
        grasp = Grasp(
            position, self.height, self.yaw, self.object_width, self.opening, 0, margins, load
        )
        released_at = None if self.released_at is None else np.array(self.released_at)
        return Grip(False, target, grasp, self.settled_width, released_at)


class Facts(Section):
    """All but the objects. Each field is a row of the table `facts`."""

    cell: CellRecord
    epoch: str
    next_id: int
    cast: Cast
    grouping: Grouping | None
    assignments: list[AssignmentRecord]
    jaws: JawsRecord | None
