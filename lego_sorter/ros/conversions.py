"""Convert the library's values to ROS messages and back."""

from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration, Time
from cv_bridge import CvBridge, CvBridgeError
from geometry_msgs.msg import Point, Pose, Quaternion, Transform, TransformStamped, Vector3
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from lego_sorter import msg
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array, transform
from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.cell.lens import Lens
from lego_sorter.sorting.groups import Grouping
from lego_sorter.vision.detection import Detection


def seconds(stamp: Any) -> float:
    """A Time or Duration message in seconds."""
    return stamp.sec + stamp.nanosec / 1e9


def duration_msg(span: float) -> Duration:
    sec, nanosec = divmod(round(span * 1e9), 10**9)
    return Duration(sec=sec, nanosec=nanosec)


def header_msg(stamp: float, frame_id: str = "") -> Header:
    span = duration_msg(stamp)
    return Header(stamp=Time(sec=span.sec, nanosec=span.nanosec), frame_id=frame_id)


def pose_msg(pose: Array) -> Pose:
    position = dict(zip("xyz", pose[:3, 3].tolist(), strict=True))
    turn = dict(zip("xyzw", Rotation.from_matrix(pose[:3, :3]).as_quat().tolist(), strict=True))
    return Pose(position=Point(**position), orientation=Quaternion(**turn))


def pose_from(message: Pose) -> Array:
    at, turn = message.position, message.orientation
    rotation = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w])
    return transform((at.x, at.y, at.z), rotation.as_matrix())


def transform_msg(header: Header, child: str, pose: Array) -> TransformStamped:
    """`pose` is that of the frame `child` in the header's frame."""
    x, y, z = pose[:3, 3].tolist()
    moved = Transform(translation=Vector3(x=x, y=y, z=z), rotation=pose_msg(pose).orientation)
    return TransformStamped(header=header, child_frame_id=child, transform=moved)


def image_msg(image: Array, header: Header, encoding: str = "rgb8") -> Image:
    message = CvBridge().cv2_to_imgmsg(image, encoding)
    message.header = header
    return message


def image_from(message: Image) -> Array:
    """The image as RGB uint8. Raises Fault for an encoding that is unknown or has no colour."""
    remedy = "set the driver to a colour format such as rgb8, bgr8 or yuv422_yuy2"
    if message.encoding.startswith("mono"):
        raise Fault(f"the camera's encoding '{message.encoding}' has no colour; {remedy}")
    try:
        return CvBridge().imgmsg_to_cv2(message, "rgb8")
    except CvBridgeError:
        raise Fault(
            f"the camera's encoding '{message.encoding}' cannot be read; {remedy}"
        ) from None


def camera_info_msg(lens: Lens, header: Header) -> CameraInfo:
    return CameraInfo(
        header=header,
        width=lens.width,
        height=lens.height,
        distortion_model=lens.model,
        d=lens.distortion.tolist(),
        k=lens.matrix.ravel(),
        r=np.eye(3).ravel(),
        p=np.column_stack([lens.matrix, np.zeros(3)]).ravel(),
    )


def lens_from(info: CameraInfo, image: Image) -> Lens:
    """The intrinsics in `info`. Raises Fault if they are unusable or not for this image's size."""
    distortion, model = np.array(info.d), info.distortion_model
    if not distortion.any() and model != "equidistant":
        distortion, model = np.zeros(5), "plumb_bob"  # whatever a rectified stream calls it
    lens = Lens(info.width, info.height, np.reshape(info.k, (3, 3)), distortion, model)
    if (info.width, info.height) != (image.width, image.height):
        raise Fault(
            f"the camera was calibrated at {info.width} × {info.height} but delivers "
            f"{image.width} × {image.height}; calibrate it at the size that it runs at"
        )
    return lens


def object_msg(measured: Detection, with_shape: bool = True) -> msg.Object:
    """A detection as a message; without `with_shape`, its outline and footprint are left out."""
    return msg.Object(
        rgb=np.array(measured.rgb, np.uint8),
        table_rgb=np.array(measured.table_rgb, np.uint8),
        length=float(measured.length),
        width=float(measured.width),
        position=np.array(measured.position, float),
        yaw=float(measured.yaw),
        whole=bool(measured.whole),
        clump=bool(measured.clump),
        outline=measured.outline.astype(float).ravel().tolist() if with_shape else [],
        footprint=measured.footprint.astype(float).ravel().tolist() if with_shape else [],
    )


def object_from(message: msg.Object) -> Detection:
    return Detection(
        rgb=tuple(message.rgb.tolist()),
        table_rgb=tuple(message.table_rgb.tolist()),
        length=message.length,
        width=message.width,
        position=tuple(message.position.tolist()),
        yaw=message.yaw,
        whole=message.whole,
        clump=message.clump,
        outline=np.array(message.outline, float).reshape(-1, 2),
        footprint=np.array(message.footprint, float).reshape(-1, 2),
    )


def clusters_msg(grouping: Grouping) -> msg.Clusters:
    return msg.Clusters(
        ids=list(grouping.bins),
        bins=list(grouping.bins.values()),
        groups=[msg.Group(bin=index, description=text) for index, text in grouping.groups.items()],
        features=list(grouping.weights),
        weights=[float(weight) for weight in grouping.weights.values()],
        doubtful=bool(grouping.doubtful),
        outliers=list(grouping.outliers),
        notes=list(grouping.notes),
        settings=msg.Settings(**grouping.settings.model_dump()),
    )


def grouping_from(message: msg.Clusters) -> Grouping:
    keys = GroupingSettings.model_fields
    return Grouping(
        GroupingSettings(**{key: getattr(message.settings, key) for key in keys}),
        dict(zip(message.ids, message.bins, strict=True)),
        {group.bin: group.description for group in message.groups},
        dict(zip(message.features, message.weights, strict=True)),
        message.doubtful,
        tuple(message.outliers),
        tuple(message.notes),
    )
