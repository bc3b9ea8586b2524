"""Evidence, from the images themselves, that a camera's model is not the one that they obey."""

import cv2
import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.lens import Frame, Lens
from lego_sorter.vision.camera import faults
from lego_sorter.vision.camera.plane import TablePlane

ALIKE = 1.5  # pixels within which two lenses are the same
MOIRE = 0.1  # the share of a rectification's mark on the noise that gives it away
CHANCE = 6.0  # standard errors by which that share must stand out

CORNERS, CORNER_QUALITY, CORNER_SPACING = 400, 0.015, 6
WINDOW = 21  # pixels across what is followed
TWO_WAYS = 0.1  # the least share of a window's contrast that lies across the rest
ROUND_TRIP = 0.3  # pixels within which a corner must come back, when followed there and back
PATCH = 0.05  # metres across the squares of table that each have one say
ENOUGH = 5  # patches
OFF_LINE = 0.0005  # metres by which two rays to one corner may miss, in a cell with no errors
FLOATING = 0.035  # metres: a patch with any corner has one on the table, or on a piece


def was_rectified(first: Array, second: Array, raw: Lens, rectified: Lens) -> bool:
    """Whether two frames of a still scene were resampled from `raw` to `rectified`.

    A pixel that is interpolated between four has a quarter of the noise of one that falls on a
    single pixel. Where each lies follows from the two lenses, and no scene has that pattern.
    """
    rows, columns = np.mgrid[: rectified.height : 5, : rectified.width : 5].reshape(2, -1)
    sources = raw.project(rectified.rays(np.column_stack([columns, rows])))
    expected = ((sources % 1) ** 2 + (1 - sources % 1) ** 2).prod(axis=1)
    noise = (first[rows, columns].astype(float) - second[rows, columns]) ** 2
    noise = np.minimum(noise.mean(axis=1), np.percentile(noise, 99))
    if not (noise.std() and expected.std()):
        return False
    correlation = np.corrcoef(expected, noise)[0, 1]
    share = correlation * (noise.std() / noise.mean()) / (expected.std() / expected.mean())
    return bool(share > MOIRE and correlation * np.sqrt(len(noise)) > CHANCE)


def confirm_lens(cell: Cell, main: Frame, side: Frame) -> bool:
    """Whether two views have enough corners to bear the lens out. Raises Fault if they refute it.

    With the wrong distortion, the two rays to a corner miss each other. With the wrong focal
    length they meet above or below the table.
    """
    points, misses, depth_errors = _triangulated(cell, main, side)
    patches = np.unique((points[:, :2] // PATCH).astype(int), axis=0, return_inverse=True)[1]
    groups = [own for k in np.unique(patches) if (own := patches.ravel() == k).sum() >= 2]
    if not groups:
        return False
    baseline = np.linalg.norm(main.base_from_camera[:3, 3] - side.base_from_camera[:3, 3])
    allowed = OFF_LINE + 2 * baseline * cell.accuracy.camera_angle
    # A wrong lens spoils every corner of a patch. One where two outlines cross errs alone.
    wrong = (np.abs(misses) > allowed) | (np.abs(depth_errors) > FLOATING)
    spoilt = np.array([wrong[own].all() for own in groups])
    if spoilt.sum() >= 2 and spoilt.mean() >= 1 / 5:
        raise faults.LensDisagrees("the two views do not fit together")
    heights = np.array([np.median(points[own, 2]) for own in groups]) - cell.table.height
    low, high = np.percentile(heights, (25, 75))
    if len(groups) >= ENOUGH and (low > FLOATING or high < -FLOATING):
        seen = f"{abs(np.median(heights)) * 1000:.0f} mm too {'near' if low > 0 else 'far'}"
        raise faults.LensDisagrees(f"by its focal length, the whole table is {seen}")
    return len(groups) >= ENOUGH


def _triangulated(cell: Cell, main: Frame, side: Frame) -> tuple[Array, Array, Array]:
    """Where the work area's corners lie (n, 3), by how much their rays miss, and depth's error."""
    here, there = _followed(cell, main, side)
    if not len(here):
        return np.empty((0, 3)), np.empty(0), np.empty(0)
    first, second = (
        frame.lens.rays(pixels) @ frame.base_from_camera[:3, :3].T
        for frame, pixels in ((main, here), (side, there))
    )
    origin = main.base_from_camera[:3, 3]
    baseline, normal = side.base_from_camera[:3, 3] - origin, np.cross(first, second)
    squared = np.maximum((normal**2).sum(axis=1), 1e-12)
    reach = (np.cross(baseline, second) * normal).sum(axis=1) / squared
    # What rides with the camera, as a finger does, seems to lie at infinity.
    near = (reach > 0) & (reach < 3 * (origin[2] - cell.table.height))
    columns, rows = here.astype(int).T
    read = reach if main.depth is None else main.depth[rows, columns]
    points, misses = origin + reach[:, None] * first, normal @ baseline / np.sqrt(squared)
    return points[near], misses[near], np.nan_to_num(read - reach)[near]


def _followed(cell: Cell, main: Frame, side: Frame) -> tuple[Array, Array]:
    """The pixels (n, 2) of the same corners in both frames."""
    first, second = (cv2.cvtColor(frame.image, cv2.COLOR_RGB2GRAY) for frame in (main, side))
    plane = TablePlane(main, cell.table.height)
    area = np.zeros_like(first)
    cv2.fillPoly(area, [np.int32(plane.image_of_polygon(cell.table.work_area.corners))], 1)
    corners = cv2.goodFeaturesToTrack(
        first, CORNERS, CORNER_QUALITY, CORNER_SPACING, mask=area, blockSize=5
    )
    here = np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)
    # A step in the pixels of a straight edge is a corner too, and slides along that edge.
    columns, rows = here.astype(int).T
    spreads = cv2.cornerEigenValsAndVecs(first, WINDOW, 3)[rows, columns, :2]
    here = here[spreads.min(axis=1) > TWO_WAYS * spreads.max(axis=1)]
    if not len(here):
        return here, here
    guess = TablePlane(side, cell.table.height).to_pixels(plane.to_table(here)).astype(np.float32)

    def follow(source: Array, target: Array, start: Array, near: Array) -> tuple[Array, Array]:
        found, kept, _ = cv2.calcOpticalFlowPyrLK(
            source, target, start, near.copy(), maxLevel=3, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
        )
        return found, kept.ravel() > 0

    there, arrived = follow(first, second, here, guess)
    back, returned = follow(second, first, there, there + here - guess)
    kept = arrived & returned & (np.linalg.norm(back - here, axis=1) < ROUND_TRIP)
    return here[kept], there[kept]
