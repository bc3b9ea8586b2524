"""Heights from two views of a plain camera that moved sideways, level with the table.

On the table's plane the two views agree. What stands at a height z shows in the side view moved
against the camera's own move, by a disparity of baseline × z / (altitude − z).
"""

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.height_map import TALLEST
from lego_sorter.cell.survey import BY_RULER, Accuracy
from lego_sorter.vision import masks
from lego_sorter.vision.camera.orthophoto import Orthophoto
from lego_sorter.vision.camera.plane import TablePlane
from lego_sorter.vision.height.estimate import Height
from lego_sorter.vision.height.matching import ALIKE, Matches, gradients
from lego_sorter.vision.height.registration import register

LOWEST = 0.002  # metres: what is lower cannot be told from a mark
STUDS = (0.002, 0.0046)  # metres, on a brick and on Duplo
MIN_EDGES = 8  # points that must agree on a height
UNEXPLAINED = 0.2  # the share of edge points that may have no match up to the top's disparity
MATCH_ERROR = 0.7  # pixels of disparity, with that of registration
SCALE_ERROR = 0.04  # of a height: the baseline and the altitude are known no better
DISAGREEING = 4.0  # deviations of the bare table's difference between the views


class Parallax:
    """Two views registered on the table. Masks and windows are in the main view's orthophoto.

    `foreground` roughly masks objects and their shadows. `accuracy` bounds the error of the poses,
    on which a table too plain to register must rely.
    """

    def __init__(
        self,
        orthophoto: Orthophoto,
        plane: TablePlane,
        side: TablePlane,
        foreground: Array,
        accuracy: Accuracy = BY_RULER,
    ) -> None:
        self._orthophoto, self._altitude = orthophoto, plane.altitude
        self._nadir = orthophoto.to_pixels(plane.nadir)
        move = orthophoto.to_pixels(side.nadir) - self._nadir
        self._baseline = float(np.linalg.norm(move))
        if self._disparity(LOWEST) < 0.1:
            raise ValueError("the two views were taken from one place; move the camera sideways")
        self._direction = -move / self._baseline

        main, other = orthophoto.image, orthophoto.rectified(side)
        in_view = orthophoto.to_pixels(side.field_of_view()).clip(-3e4, 3e4)
        self._shared = masks.eroded(masks.rasterised(main.shape, in_view), 5)
        self._shared &= masks.eroded(orthophoto.search_mask, 2)
        table = self._shared & ~masks.dilated(foreground, 5)
        homography = register(main, other, table)
        self.registered = homography is not None
        self._slack = 0.0 if self.registered else self._pose_error(accuracy)
        if homography is not None:
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            size = main.shape[1::-1]
            other = cv2.warpPerspective(other, homography, size, None, flags, cv2.BORDER_REPLICATE)
        self._views = main, _exposed_like(other, main, table)
        self._noise = _bare_gradient(main, table)
        self._table = table

    def height_of(self, window: masks.Window, silhouette: Array) -> Height | None:
        """The height of the one thing that `silhouette` masks within `window`.

        None if the views do not tell: it is cut off in either, has too few edges, reads as flat
        as a mark, or has edges that no height explains.
        """
        hidden = self._orthophoto.edge[window] | ~self._shared[window]
        if not silhouette.any() or hidden[silhouette].any():
            return None
        outline = np.vstack(masks.contours(silhouette)) + (window[1].start, window[0].start)
        reach = int(self._disparity(min(1.05 * TALLEST, 0.7 * self._altitude))) + 2
        matches = Matches.of(self._views, outline, self._direction, reach, self._noise)
        if len(matches.points) < MIN_EDGES:
            return None
        level = self._top_level(matches)
        if level is None:
            return None
        top = self._top_disparity(matches, level)
        if top is None:
            return None
        value = self._height(top[0])
        studs = float(np.clip(value / 4, *STUDS))
        highest = self._height(top[1] + MATCH_ERROR + self._slack)
        return Height(value, highest * (1 + SCALE_ERROR) + studs)

    def raised(self) -> Array:
        """A mask of the main view's edges that stand at least LOWEST high, and what they enclose.

        A plain face shows only at its edges, and not at those that run along the baseline. So the
        mask touches a raised thing but need not cover it.
        """
        main, side = (
            cv2.GaussianBlur(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY).astype(np.float32), (7, 7), 1.2)
            for each in self._views
        )
        difference = main - side
        difference -= cv2.blur(difference, (21, 21))  # glare moves with the camera
        difference = cv2.absdiff(difference, 0)
        noise = max(1.48 * _typical(difference, self._table), 0.3)
        slope = cv2.magnitude(*(cv2.Sobel(main, -1, *d, scale=1 / 8) for d in ((1, 0), (0, 1))))
        steepest = cv2.dilate(slope, np.ones((5, 5), np.uint8))
        flat = (0.6 * self._disparity(LOWEST) + self._slack) * steepest
        moved = difference > cv2.max(flat, DISAGREEING * noise) + noise
        # Without an edge in the main view, it is only where the side view shows a tall thing.
        moved &= (steepest > 2 * noise) & self._shared
        return masks.filled(masks.closed(masks.without_specks(moved, 12), 3))

    def _top_level(self, matches: Matches) -> int | None:
        """The least whole disparity up to which nearly every edge has a match."""
        disparities = matches.disparities
        alike = matches.similarity > ALIKE
        votes = np.maximum(matches.similarity - ALIKE, 0)
        level, left = 0, ~(matches.best_within(-1, 1) < 0.4)
        while True:
            tally = votes[left].sum(axis=0) * (disparities > level)
            best = int(tally.argmax())
            backing = np.count_nonzero(alike[left, best])
            least = MIN_EDGES if level == 0 else max(MIN_EDGES, 0.06 * len(left))
            if tally[best] == 0 or backing < least:
                break
            level = int(disparities[best])
            left &= ~alike[:, disparities <= level + 1].any(axis=1)
        return level if level and left.mean() <= UNEXPLAINED else None

    def _top_disparity(self, matches: Matches, level: int) -> tuple[float, float] | None:
        found = matches.best_within(-1, level + 2)
        gain = np.where(matches.on_rim, self._outline_gain(matches, level), 1)
        usable = (found > max(0.4, 0.3 * level)) & (gain > 0.4)
        if np.count_nonzero(usable) < MIN_EDGES:
            return None
        weights = (gain**2 * np.minimum(matches.strength, 20) ** 2)[usable]
        tops = found[usable] / gain[usable]
        return _quantile(tops, weights, 0.5), max(_quantile(tops, weights, 0.75), level - 1)

    def _outline_gain(self, matches: Matches, level: int) -> Array:
        """The share of a top's disparity by which the outline of an upright thing moves.

        An outline is the top's edge where it faces away from a view's nadir, and else the base's.
        """
        outward = ((matches.points - self._nadir) * matches.normals).sum(axis=1)
        outward = np.where(outward > 0, outward / (1 + level / self._baseline), outward)
        full = self._baseline * matches.normals @ self._direction
        return (np.maximum(outward + full, 0) - np.maximum(outward, 0)) / full

    def _disparity(self, height: float) -> float:
        return self._baseline * height / (self._altitude - height)

    def _height(self, disparity: float) -> float:
        return self._altitude * disparity / (self._baseline + disparity)

    def _pose_error(self, accuracy: Accuracy) -> float:
        """The disparity that the table itself may show, from errors that both poses share."""
        altitude = (accuracy.height + accuracy.camera_position) / self._altitude
        turn = accuracy.camera_angle + accuracy.tilt
        return self._baseline * (accuracy.focal_length + altitude + 1.5 * turn)


def _exposed_like(image: Array, reference: Array, table: Array) -> Array:
    """The image, scaled so that its table is as bright as that of the reference."""
    ours, theirs = (each[::8, ::8][table[::8, ::8]] + 0.5 for each in (image, reference))
    return cv2.convertScaleAbs(image, None, float(np.median(theirs / ours))) if len(ours) else image


def _bare_gradient(image: Array, table: Array) -> float:
    """The typical slope of grain and noise, in levels a pixel, from bands across the image."""
    bands = np.arange(len(image)) % 128 < 16
    slopes = np.linalg.norm(gradients(image[bands])[::2, ::2], axis=2)[table[bands][::2, ::2]]
    return max(float(np.median(slopes)), 0.5) if len(slopes) else 2.0


def _typical(values: Array, where: Array) -> float:
    sample = values[::4, ::4][where[::4, ::4]]
    return float(np.median(sample)) if len(sample) else 0.0


def _quantile(values: Array, weights: Array, share: float) -> float:
    order = np.argsort(values)
    passed = np.cumsum(weights[order])
    return float(values[order][np.searchsorted(passed, share * passed[-1])])
