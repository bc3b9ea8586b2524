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
from lego_sorter.vision.height.dense import dense_disparities
from lego_sorter.vision.height.disparity import top_disparity
from lego_sorter.vision.height.matching import Matches
from lego_sorter.vision.height.stereo_pair import StereoPair
from lego_sorter.vision.heights import Height

LOWEST = 0.002  # metres: what is lower cannot be told from a mark
MOST_HIDDEN, LOW = 0.3, 0.035  # of a silhouette, if the rest reads under this many metres
STUDS = (0.002, 0.0046)  # metres, on a brick and on Duplo
SCALE_ERROR = 0.08  # of a height: errors of baseline and altitude, and a top's faint last edge
HIGHEST_RELIEF = 0.1  # metres
GLARE = 20  # levels by which a broad patch may differ, since glare moves with the camera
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
        self.side = side
        self._nadir = orthophoto.to_pixels(plane.nadir)
        self._move = orthophoto.to_pixels(side.nadir) - self._nadir
        self._baseline = float(np.linalg.norm(self._move))
        if self._disparity(LOWEST) < 0.1:
            raise ValueError("the two views were taken from one place; move the camera sideways")
        self._pair = StereoPair.of(orthophoto, side, -self._move / self._baseline, foreground)
        self._slack = 0.0 if self.registered else self._pose_error(accuracy)

    @property
    def registered(self) -> bool:
        """Whether the table's texture aligned the views. If not, `value` rests on the poses."""
        return self._pair.registered

    def height_of(self, window: masks.Window, silhouette: Array) -> Height | None:
        """The height of the one thing that `silhouette` masks within `window`.

        None if the views do not tell: it is cut off, has too few edges, reads as flat
        as a mark, or has edges that no height explains.
        """
        hidden = ~self._pair.shared[window]
        if not silhouette.any() or self._orthophoto.edge[window][silhouette].any():
            return None
        if hidden[silhouette].any():
            # A piece at the edge of the second view: what is far higher shows more of its flank.
            height = self.height_in_view(window, silhouette)
            mostly = hidden[silhouette].mean() < MOST_HIDDEN
            return height if mostly and height and height.upper < LOW else None
        return self._measured(window, silhouette, whole=True)

    def height_in_view(self, window: masks.Window, silhouette: Array) -> Height | None:
        """The height of as much of a thing as both views show. The rest may be higher."""
        silhouette = silhouette & self._pair.shared[window]
        return self._measured(window, silhouette, whole=False) if silhouette.any() else None

    def _measured(self, window: masks.Window, silhouette: Array, whole: bool) -> Height | None:
        outline = np.add(np.vstack(masks.contours(silhouette)), (window[1].start, window[0].start))
        reach = int(self._disparity(min(1.05 * TALLEST, 0.7 * self._altitude))) + 2
        matches = Matches.of(self._pair, outline, reach)
        disparity = top_disparity(matches, self._nadir, self._move, whole)
        if disparity is None:
            return None
        value = self._height(disparity.top)
        studs = float(np.clip(value / 4, *STUDS))
        highest = self._height(disparity.highest + self._slack)
        return Height(value, highest * (1 + SCALE_ERROR) + studs)

    def relief(self, where: Array) -> Array:
        """The height that shows in each coarse pixel of a mask, by dense matching; else NaN."""
        reach = self._disparity(HIGHEST_RELIEF)
        disparities = masks.coarse(dense_disparities(self._pair, masks.fine(where), reach))
        return self._altitude * disparities / (self._baseline + disparities)

    def raised(self) -> Array:
        """A mask of the main view's edges that stand at least LOWEST high, and what they enclose.

        A plain face shows only at its edges, and not at those that run along the baseline. So the
        mask touches a raised thing but need not cover it.
        """
        main, side = (
            cv2.GaussianBlur(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY).astype(np.float32), (7, 7), 1.2)
            for each in (self._pair.main, self._pair.side)
        )
        difference = main - side
        difference -= cv2.blur(difference.clip(-GLARE, GLARE), (21, 21))
        difference = cv2.absdiff(difference, 0)
        noise = max(1.48 * _typical(difference, self._pair.table), 0.3)
        slope = cv2.magnitude(*(cv2.Sobel(main, -1, *d, scale=1 / 8) for d in ((1, 0), (0, 1))))
        steepest = cv2.dilate(slope, np.ones((5, 5), np.uint8))
        flat = (0.6 * self._disparity(LOWEST) + self._slack) * steepest
        moved = difference > cv2.max(flat, DISAGREEING * noise) + noise
        # Without an edge in the main view, it is only where the side view shows a tall thing.
        moved &= (steepest > 2.5 * _typical(steepest, self._pair.table)) & self._pair.shared
        return masks.filled(masks.closed(masks.without_specks(moved, 12), 3))

    def _disparity(self, height: float) -> float:
        return self._baseline * height / (self._altitude - height)

    def _height(self, disparity: float) -> float:
        return self._altitude * disparity / (self._baseline + disparity)

    def _pose_error(self, accuracy: Accuracy) -> float:
        """The disparity that the table itself may show, from errors that both poses share."""
        altitude = (accuracy.height + accuracy.camera_position) / self._altitude
        turn = accuracy.camera_angle + accuracy.tilt
        return self._baseline * (accuracy.focal_length + altitude + 1.5 * turn)


def _typical(values: Array, where: Array) -> float:
    sample = values[::4, ::4][where[::4, ::4]]
    return float(np.median(sample)) if len(sample) else 0.0
