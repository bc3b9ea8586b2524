"""Convert the library's values to ROS messages and back."""

import array
from typing import Any

import cv2
import numpy as np
from builtin_interfaces.msg import Duration, Time
from cv_bridge import CvBridge, CvBridgeError
from geometry_msgs.msg import Point, Pose, Quaternion, Transform, TransformStamped, Vector3
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from lego_sorter import msg
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array, transform
from lego_sorter.cell.height_map import HeightMap
from lego_sorter.cell.lens import Lens
from lego_sorter.vision.detection import Appearance, Detection, View
from lego_sorter.vision.model.descriptor import is_described

DEPTH_UNITS = {"16UC1": 1000, "32FC1": 1}  # to the metre, by REP 118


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


def transform_from(message: Transform) -> Array:
    at, turn = message.translation, message.rotation
    quaternion = np.array([turn.x, turn.y, turn.z, turn.w])
    rotation = Rotation.from_quat(quaternion if quaternion.any() else [0, 0, 0, 1])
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


def decompressed(message: CompressedImage) -> Image:
    """A JPEG or PNG as an Image. One that cannot be decoded gets an encoding that says so."""
    data = np.frombuffer(message.data, np.uint8)
    pixels = cv2.imdecode(data, cv2.IMREAD_ANYCOLOR) if len(data) else None
    if pixels is None:
        return Image(header=message.header, encoding=f"{message.format} (no JPEG or PNG)")
    return image_msg(pixels, message.header, "bgr8" if pixels.ndim == 3 else "mono8")


def depth_msg(depth: Array, header: Header, encoding: str = "32FC1") -> Image:
    """Metres, NaN where there is no reading, as either encoding of REP 118."""
    if encoding == "16UC1":
        depth = np.rint(np.nan_to_num(depth * DEPTH_UNITS[encoding])).astype(np.uint16)
    return image_msg(depth, header, encoding)


def depth_from(message: Image) -> Array:
    """Float32 metres, NaN where there is no reading. Raises Fault if it is no depth image."""
    if message.encoding not in DEPTH_UNITS:
        raise Fault(
            f"the depth's encoding '{message.encoding}' is neither 16UC1 (millimetres) nor 32FC1 "
            "(metres); name the depth itself as camera.depth, with no colouriser or OpenNI mode"
        )
    try:
        values = CvBridge().imgmsg_to_cv2(message, "passthrough")
    except (CvBridgeError, TypeError):
        raise Fault("a depth image's data do not fit its size; restart its driver") from None
    metres = values.astype(np.float32).reshape(values.shape[:2]) / DEPTH_UNITS[message.encoding]
    return np.where(np.isfinite(metres) & (metres > 0), metres, np.float32(np.nan))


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


def lens_from(info: CameraInfo, image: Image, rectified: bool = False) -> Lens:
    """The lens of this image, by REP 104. Raises Fault if `info` is unusable, or not for it."""
    distortion, model, matrix = np.array(info.d), info.distortion_model, np.reshape(info.k, (3, 3))
    if rectified:
        matrix = np.reshape(info.p, (3, 4))[:, :3]
        if matrix.any() != np.any(info.k):
            raise Fault("the image is rectified, and its camera_info has no P; use the raw image")
    if rectified or (not distortion.any() and model != "equidistant"):
        distortion, model = np.zeros(5), "plumb_bob"  # whatever a rectified stream calls it
    if model == "equidistant":
        distortion = distortion[:4]  # Orbbec's driver pads every model to eight
    calibrated = Lens(info.width, info.height, matrix, distortion, model)
    region, binning = info.roi, (info.binning_x or 1, info.binning_y or 1)
    size = (region.width or info.width, region.height or info.height)
    if rectified and size != (info.width, info.height) and region.do_rectify and np.any(info.d):
        raise Fault("the image is a rectified region of interest; use the raw image")
    lens = calibrated.cropped((region.x_offset, region.y_offset), size, binning)
    if (lens.width, lens.height) != (image.width, image.height):
        raise Fault(
            f"the camera was calibrated at {lens.width} × {lens.height} but delivers "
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
        height=float(measured.height),
        height_assumed=bool(measured.height_assumed),
        two_coloured=measured.two_coloured,
        max_height=float(measured.max_height),
        obstacle=bool(measured.obstacle),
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
        height=message.height,
        height_assumed=message.height_assumed,
        two_coloured=message.two_coloured,
        max_height=message.max_height,
        obstacle=message.obstacle,
        position=tuple(message.position.tolist()),
        yaw=message.yaw,
        whole=message.whole,
        clump=message.clump,
        outline=np.array(message.outline, float).reshape(-1, 2),
        footprint=np.array(message.footprint, float).reshape(-1, 2),
    )


def appearance_msg(appearance: Appearance | None) -> msg.Appearance:
    """With the picture only while today's model has no vector of it."""
    message, own = msg.Appearance(), appearance or Appearance()
    if is_described(own):
        message.vector, message.model = array.array("f", own.vector.tobytes()), own.model
    else:
        message.jpeg, message.cover = array.array("B", own.jpeg), array.array("B", own.cover)
    return message


def appearance_from(message: msg.Appearance) -> Appearance:
    vector = np.array(message.vector, np.float32)
    return Appearance(bytes(message.jpeg), bytes(message.cover), vector, message.model)


def objects_msg(view: View, header: Header) -> msg.Objects:
    """All of a view but its height map."""
    return msg.Objects(
        header=header,
        objects=[object_msg(measured) for measured in view.objects],
        hidden=view.hidden,
        blocked=bool(view.blocked),
        beyond=[object_msg(measured) for measured in view.beyond],
    )


def height_map_msg(height_map: HeightMap | None) -> msg.HeightMap:
    """No map becomes one of no rows."""
    if height_map is None:
        return msg.HeightMap()
    rows, columns = height_map.state.shape
    message = msg.HeightMap(rows=rows, columns=columns)
    message.table_from_cells = height_map.table_from_cells.astype(float).ravel()
    # Given anything but an array of its own type, a message checks each element in Python.
    message.state = array.array("B", height_map.state.astype(np.uint8).tobytes())
    message.ceiling = array.array("f", height_map.ceiling.astype(np.float32).tobytes())
    message.owner = array.array("h", height_map.owner.astype(np.int16).tobytes())
    return message


def view_from(objects: msg.Objects, grid: msg.HeightMap) -> View:
    height_map = None
    if grid.rows:
        layers = (grid.state, grid.ceiling, grid.owner)
        state, ceiling, owner = (np.reshape(each, (grid.rows, grid.columns)) for each in layers)
        height_map = HeightMap(np.reshape(grid.table_from_cells, (2, 3)), state, ceiling, owner)
    return View(
        objects=tuple(map(object_from, objects.objects)),
        hidden=objects.hidden,
        beyond=tuple(map(object_from, objects.beyond)),
        blocked=objects.blocked,
        height_map=height_map,
    )
