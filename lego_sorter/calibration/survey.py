"""The survey's picture of the empty table: taking it, and its file."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
from scipy.spatial.transform import Rotation

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.lens import Frame, Lens
from lego_sorter.motion.kinematics import Kinematics
from lego_sorter.motion.look_pose import look_pose
from lego_sorter.vision.camera.denoising import mean_image

FORMAT = 1
FRAMES = 4  # each as a look takes it, so that the picture has half of a look's noise
# A camera that is further from where it took the picture sees the table too differently.
MAX_SHIFT, MAX_TURN = 0.01, np.radians(2)  # metres and radians
MAX_LENS_CHANGE = 0.5  # pixels, in the focal lengths and the principal point
REMEDY = "renew it with `lego-sorter calibrate --survey-only`"


def photograph_empty_table(shoot: Callable[[], Frame]) -> Frame:
    """The mean of FRAMES frames from one pose. A pixel has depth if half of the frames gave one."""
    frames = [shoot() for _ in range(FRAMES)]
    image = mean_image([frame.image for frame in frames])
    depths = [frame.depth for frame in frames if frame.depth is not None]
    return replace(frames[-1], image=image, depth=_mean_depth(depths) if depths else None)


def save_empty_table(frame: Frame, path: Path, camera_pose: Array | None = None) -> None:
    """Write a frame as a new NumPy archive, which docs/files.md describes.

    `camera_pose` is the cell's `camera.pose` that the frame's pose was computed with. Given it, the
    picture follows later corrections of that key.
    """
    lens = frame.lens
    content = {
        "format": FORMAT,
        "image": frame.image,
        "depth": frame.depth,
        "matrix": lens.matrix,
        "distortion": lens.distortion,
        "model": lens.model,
        "base_from_camera": frame.base_from_camera,
        "camera_pose": camera_pose,
    }
    arrays = {key: np.asarray(value) for key, value in content.items() if value is not None}
    with path.open("xb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]


def load_empty_table(cell: Cell) -> Frame | None:
    """The cell's picture of its empty table, if it has one. Raises BadInput if it is of no use."""
    if cell.survey is None or cell.survey.empty_table is None:
        return None
    path = Path(cell.survey.empty_table)
    try:
        frame, camera_pose = _read(path)
    except OSError as error:
        problem = error.strerror or "is damaged"
        raise BadInput(
            f"survey.empty_table: {path}: {problem}; keep it with the cell file, or {REMEDY}"
        ) from None
    except (ValueError, KeyError, TypeError, EOFError, BadZipFile, ZlibError, Fault):
        raise BadInput(
            f"survey.empty_table: {path} is damaged, or not of format {FORMAT}; {REMEDY}"
        ) from None
    pose = frame.base_from_camera
    if camera_pose is not None:
        pose = pose @ np.linalg.inv(camera_pose) @ cell.camera.pose.matrix
    looking = cell.camera.base_from_camera(Kinematics(cell).base_from_flange(look_pose(cell)))
    if not (is_same_view(pose, looking) and is_same_view(pose, frame.base_from_camera)):
        raise BadInput(
            f"survey.empty_table: {path} was taken with another look pose or camera.pose; {REMEDY}"
        )
    return replace(frame, base_from_camera=pose, depth=frame.depth if cell.camera.depth else None)


def require_same_lens(empty: Frame, lens: Lens) -> None:
    """Raises Fault unless the picture was taken with the lens that the driver now reports."""
    then = empty.lens
    resized = (then.width, then.height) != (lens.width, lens.height)
    if resized or np.abs(then.matrix - lens.matrix).max() > MAX_LENS_CHANGE:
        raise Fault(
            "the picture of the empty table was taken with another lens, calibration or image "
            f"size ({then.width} × {then.height}, focal length {then.matrix[0, 0]:.0f} px); "
            + REMEDY
        )


def _mean_depth(depths: list[Array]) -> Array:
    total, count = np.zeros(depths[0].shape, np.float32), np.zeros(depths[0].shape, np.uint8)
    for depth in depths:
        measured = np.isfinite(depth)
        np.add(total, depth, out=total, where=measured)
        count += measured
    return np.where(count >= len(depths) / 2, total / np.maximum(count, 1), np.float32(np.nan))


def _read(path: Path) -> tuple[Frame, Array | None]:
    """The frame as it was saved, and the `camera.pose` of that time. ValueError if malformed."""
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        content = dict(archive)
    image, depth = content["image"], content.get("depth")
    height, width, channels = image.shape
    if content["format"] != FORMAT or channels != 3 or image.dtype != np.uint8:
        raise ValueError
    matrix = content["matrix"].reshape(3, 3)
    lens = Lens(width, height, matrix, content["distortion"], str(content["model"]))
    if depth is not None:
        depth = depth.reshape(height, width).astype(np.float32)
    frame = Frame(image, lens, content["base_from_camera"].reshape(4, 4), depth)
    return frame, content["camera_pose"].reshape(4, 4) if "camera_pose" in content else None


def is_same_view(first: Array, second: Array) -> bool:
    """Whether pictures from these two poses of the camera can be compared."""
    between = np.linalg.inv(first) @ second
    turn = Rotation.from_matrix(between[:3, :3]).magnitude()
    return bool(np.linalg.norm(between[:3, 3]) < MAX_SHIFT and turn < MAX_TURN)
