"""The sections of a cell file that describe the arm, the gripper and the camera."""

import re
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field, model_validator
from typing_extensions import Self

from lego_sorter.cell.fields import AnySpelling, Extent, InMetres, Number, Section
from lego_sorter.cell.geometry import Array, Box, Pose, about_z, transform
from lego_sorter.cell.iiwa import ARM_MODELS, ArmModel

SPEEDS, TOOL_SPEEDS = (0.01, 1), (0.01, 10)


def _ros_name(name: str) -> str:
    if not all(
        part.isascii() and part.isidentifier() for part in name.removeprefix("/").split("/")
    ):
        raise ValueError("should be a ROS name: letters, digits and _, in parts joined by /")
    return name


RosName = Annotated[str, AfterValidator(_ros_name)]
Seconds = Annotated[Number, Field(ge=0, le=60)]
Small = Annotated[Number, Field(gt=0, le=0.6), InMetres]  # metres, on the flange
FromWrist = Annotated[Number, Field(ge=0.1, le=0.2), InMetres]


class Arm(Section):
    """The arm's model, its driver's ROS names, and its speed limits."""

    driver: str | None = None  # the preset that filled in the names
    model: Annotated[Literal["iiwa7", "iiwa14"], AnySpelling]
    flange: FromWrist  # wrist centre to its face
    joints: tuple[str, str, str, str, str, str, str]
    joint_states: RosName
    action: RosName
    external_torques: RosName | None = None  # the topic that the contact guard listens to
    contact_force: Annotated[Number, Field(ge=2, le=100)] = 10.0  # newtons that stop the arm
    base_frame: str = "base_link"  # in tf
    flange_frame: str = "flange"
    flange_frame_at: FromWrist | None = None  # where the driver's model has it, if not at `flange`
    speed: Annotated[Number, Field(ge=SPEEDS[0], le=SPEEDS[1])] = 0.1  # of the joints' limits
    tool_speed: Annotated[Number, Field(ge=TOOL_SPEEDS[0], le=TOOL_SPEEDS[1])] = 0.25  # m/s
    silence: Annotated[Seconds, Field(ge=0.05)] = 0.5  # joint states this late stop the arm

    @model_validator(mode="after")
    def _joints_differ(self) -> Self:
        if len(set(self.joints)) < len(self.joints):
            raise ValueError("each joint needs a name of its own")
        return self

    @property
    def spec(self) -> ArmModel:
        return ARM_MODELS[self.model]

    @property
    def flange_from_frame(self) -> Array:
        """The pose of `flange_frame` on the true flange: a driver's model knows only one flange."""
        return transform((0, 0, (self.flange_frame_at or self.flange) - self.flange))


class Tool(Section):
    """The gripper's shape. Its frame is between the fingertips; the jaws close along y."""

    length: Small  # flange to fingertips
    yaw_deg: Number = 0  # from the flange's frame to the tool's, about z
    body: tuple[Small, Small]  # x and y of a box around all but the fingers
    finger: tuple[Small, Small, Small]  # one finger's width (x), thickness (y) and free length
    # Where a finger grows thicker, outwards: from how far above its tip, and how thick at most.
    finger_root: tuple[Small, Small] | None = None

    @model_validator(mode="after")
    def _fingers_fit(self) -> Self:
        if self.finger[2] >= self.length:
            raise ValueError("the fingers should be shorter than the whole tool's length")
        root = self.finger_root
        if root and not (root[0] < self.finger[2] and root[1] >= self.finger[1]):
            raise ValueError(
                "finger_root is [height above the tip, thickness]: it should begin within the "
                "finger's free length, and be no thinner than the finger"
            )
        return self

    @property
    def flange_from_tool(self) -> Array:
        return transform((0, 0, self.length), about_z(np.radians(self.yaw_deg)))

    @property
    def body_box(self) -> Box:
        """The collision box of all but the fingers, in the flange's frame."""
        height = self.length - self.finger[2]
        pose = transform((0, 0, height / 2), self.flange_from_tool[:3, :3])
        return Box("the gripper", pose, np.array([*self.body, height]))


class StrokePoint(Section):
    """One sample of the map from the driver's position to the jaw width in metres."""

    position: Number  # in the driver's own unit
    width: Annotated[Number, Field(ge=0, le=0.3), InMetres]  # between the fingers
    rise: Annotated[Number, Field(ge=-0.1, le=0.1), InMetres] = 0  # of the tips, from shut


class Gripper(Section):
    """The gripper's driver: its ROS names, and how its positions map to jaw widths."""

    driver: str | None = None
    interface: Annotated[Literal["gripper_command", "parallel_gripper_command"], AnySpelling]
    action: RosName
    joint: str
    joint_states: RosName
    stroke: Annotated[tuple[StrokePoint, ...], Field(min_length=2)]
    effort: Annotated[Number, Field(ge=0)]  # of a grip, in the driver's own unit
    grip_position: Number | None = None  # what a grip asks for, if not the shut position
    moving_effort: Annotated[Number, Field(ge=0)] | None = None  # of other goals, if it differs
    speed: Annotated[Number, Field(ge=0.005, le=1)] = 0.02  # m/s between the fingers, at least
    timeout: Annotated[Seconds, Field(gt=0)] = 5.0  # for one opening or closing

    @model_validator(mode="after")
    def _stroke_is_monotonic(self) -> Self:
        widths, positions = self._by_width()
        steps = np.diff(positions)
        if not (np.all(np.diff(widths) > 0) and (np.all(steps > 0) or np.all(steps < 0))):
            raise ValueError("along the stroke, width should rise or fall steadily with position")
        return self

    def _by_width(self) -> Array:
        return np.array(sorted((point.width, point.position) for point in self.stroke)).T

    @property
    def min_width(self) -> float:
        return min(point.width for point in self.stroke)

    @property
    def max_width(self) -> float:
        return max(point.width for point in self.stroke)

    def command(self, width: float, gripping: bool) -> tuple[float, float]:
        """The position and effort to send, in the driver's units, for a jaw width in metres."""
        position = self.position_at(width)
        if gripping:
            if self.grip_position is not None:
                position = self.grip_position
            return position, self.effort
        effort = self.effort if self.moving_effort is None else self.moving_effort
        return position, effort

    def position_at(self, width: float) -> float:
        """The driver's position for a jaw width in metres, clamped to the stroke."""
        return float(np.interp(width, *self._by_width()))

    def rise_at(self, width: float) -> float:
        """How much nearer to the flange the fingertips are at this width than when shut."""
        widths, rises = np.array(sorted((point.width, point.rise) for point in self.stroke)).T
        return float(np.interp(width, widths, rises))

    def width_at(self, position: float) -> float:
        """The jaw width in metres at a position of the driver, clamped to the stroke."""
        positions, widths = np.array(sorted((p.position, p.width) for p in self.stroke)).T
        return float(np.interp(position, positions, widths))


class Exposure(Section):
    """The parameters by which a camera's driver takes a manual exposure."""

    node: RosName
    auto: str  # a bool
    time: str  # an integer, in any unit


class Camera(Section):
    """The camera's mount, its hand-eye pose, and its driver's topics."""

    driver: str | None = None
    mount: Annotated[Literal["wrist", "fixed"], AnySpelling]
    pose: Pose  # of the optical frame: in the flange's frame on the wrist, else in the base's
    image: RosName
    info: RosName
    depth: RosName | None = None  # aligned to the colour image
    rectified: bool | None = None  # whether `image` is; None leaves that to its topic's name
    exposure: Exposure | None = None
    latency: Seconds = 0.2  # the most by which a stamp may trail its exposure
    housing: tuple[Extent, Extent, Extent] = (0.09, 0.03, 0.03)  # a box behind the lens

    def base_from_camera(self, base_from_flange: Array) -> Array:
        """The optical frame's pose in the base frame. A fixed camera ignores the flange."""
        return base_from_flange @ self.pose.matrix if self.mount == "wrist" else self.pose.matrix

    @property
    def is_rectified(self) -> bool | None:
        """None if neither the cell file nor the topic's name says."""
        if self.rectified is not None:
            return self.rectified
        words = set(re.split("[/_]", self.image.lower()))
        # A D405's `image_rect_raw` is raw, and a ZED's `rect/image` is not.
        return False if "raw" in words else bool(words & {"rect", "rectified"}) or None

    @property
    def needs_side_view(self) -> bool:
        """Whether its heights come from a second view: it has no depth, and can be moved."""
        return self.mount == "wrist" and not self.depth

    @property
    def housing_box(self) -> Box:
        """The housing's collision box, in the frame that `pose` is given in."""
        pose = self.pose.matrix @ transform((0, 0, -self.housing[2] / 2))
        return Box("the camera", pose, np.array(self.housing))
