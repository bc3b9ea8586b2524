"""Why a frame cannot be measured at all (a Fault), or shows only part of the work area."""

from dataclasses import dataclass

from lego_sorter.cell.errors import Fault


@dataclass(eq=False)
class CameraNotAboveTable(Fault):
    def __str__(self) -> str:
        return "the camera is not above the table; check camera.pose and table.height"


@dataclass(eq=False)
class WorkAreaNotInView(Fault):
    def __str__(self) -> str:
        return "the work area is not in the camera's view; check camera.pose and look_pose"


@dataclass(eq=False)
class BlackImage(Fault):
    def __str__(self) -> str:
        return "the image is black; check the light, the exposure and the lens cap"


@dataclass(eq=False)
class BurntOutImage(Fault):
    def __str__(self) -> str:
        return "the image is burnt out; shorten the camera's exposure or dim the light"


@dataclass(eq=False)
class FeaturelessImage(Fault):
    def __str__(self) -> str:
        return (
            "the image is featureless, as if the lens were covered; if the table is plain and "
            "fills the view, put a mark on it outside the work area"
        )


@dataclass(eq=False)
class LensDisagrees(Fault):
    how: str

    def __str__(self) -> str:
        return (
            f"the camera's model disagrees with what it sees from two places: {self.how}; "
            "unless something moved meanwhile, see that camera.info is this camera's own, and "
            "that camera.rectified and camera.pose are right"
        )


@dataclass(eq=False)
class TooManyObjects(Fault):
    count: int
    limit: int

    def __str__(self) -> str:
        return f"{self.count} objects are in view, over the limit of {self.limit}"


@dataclass(frozen=True)
class OutsideImage:
    def __str__(self) -> str:
        return "part of the work area is outside the image"


@dataclass(frozen=True)
class Occluded:
    occluder: str  # the name of its box

    def __str__(self) -> str:
        return f"part of the work area is behind {self.occluder}"


@dataclass(frozen=True)
class TooDim:
    def __str__(self) -> str:
        return "part of the work area is too dim to show every piece; add light or exposure"


@dataclass(frozen=True)
class OutOfSight:
    def __str__(self) -> str:
        return "the work area is out of sight"


@dataclass(frozen=True)
class BurntOut:
    def __str__(self) -> str:
        return (
            "part of the work area is burnt out; shorten the camera's exposure or soften the light"
        )


@dataclass(frozen=True)
class Unexplained:
    def __str__(self) -> str:
        return (
            "part of the work area is unlike the empty table; uncover it, or survey the table again"
        )


@dataclass(frozen=True)
class ReachesIn:
    def __str__(self) -> str:
        return "something reaches in or covers part of the work area; take it away"


Hidden = OutsideImage | Occluded | TooDim | BurntOut | OutOfSight | Unexplained | ReachesIn
