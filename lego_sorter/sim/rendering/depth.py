"""From true depth to what a RealSense D435 reports, aligned to its colour image.

The ranges lie around what was measured on a real frame from REFERENCE_RANGE. Errors across the
image keep their angle at other ranges, and errors along z grow with its square.
"""

import cv2
import numpy as np
from scipy.special import ndtri

from lego_sorter.cell.geometry import Array
from lego_sorter.sim.rendering.pinhole import FAR, Pinhole

REFERENCE_RANGE = 0.47  # metres; so are the next five, at that range
NOISE = (0.0013, 0.0021)  # the standard deviation; 1.7 mm was measured
CORRELATION = (0.006, 0.009)  # the noise's, to 1/e
BOW = (0.001, 0.002)  # RMS over the image
BLUR = (0.0024, 0.0034)  # the standard deviation
DISPLACEMENT = (0.0015, 0.0025)  # sideways, the standard deviation along each axis
FLICKER = (0.2, 0.4)  # of the noise's deviation, the part that is new in each frame
SCALE_ERROR = 0.02  # at most, by the data sheet
TILT_ERROR = 0.004  # the most by which that error changes from the middle to an edge
MIN_RANGE = (0.17, 0.28)  # metres, from the coarsest profile to the finest
HOLES_ON_OBJECTS, HOLES_ON_TABLE = (0.03, 0.06), (0.0001, 0.003)  # shares of the pixels
BASELINE = 0.05  # metres from the left imager to the right one
FOCAL_LENGTH = 424  # pixels, of the depth stream at 848 × 480
SHARP_STEP = 0.03  # metres: the matcher smears only lower steps
ON_TABLE = 0.001  # metres: whatever stands less high gets the table's share of holes
UNIT = 0.001  # metres


class DepthSensor:
    """One camera's depth errors.

    `unit_rng` draws what belongs to the device. `rng` draws the pattern of the noise, which stays
    from frame to frame, and then the flicker.
    """

    def __init__(
        self, camera: Pinhole, unit_rng: np.random.Generator, rng: np.random.Generator
    ) -> None:
        self._rng, self._full_size = rng, (camera.width, camera.height)
        self._step = max(1, round(camera.matrix[0, 0] / FOCAL_LENGTH))
        self._shape = (-(-camera.height // self._step), -(-camera.width // self._step))
        self._focal_length = float(camera.matrix[0, 0]) / self._step
        pixels_per_metre = self._focal_length / REFERENCE_RANGE
        draw = unit_rng.uniform
        self.min_range = draw(*MIN_RANGE)
        self._blur = draw(*BLUR) * pixels_per_metre
        self._correlation = draw(*CORRELATION) * pixels_per_metre
        noise, flicker = draw(*NOISE), draw(*FLICKER)
        self._flicker = noise * flicker
        rows, columns = np.indices(self._shape, np.float32)
        x, y = 2 * columns / self._shape[1] - 1, 2 * rows / self._shape[0] - 1
        tilt_x, tilt_y = draw(-TILT_ERROR, TILT_ERROR, 2).tolist()
        self._scale = 1 + draw(-SCALE_ERROR, SCALE_ERROR) + tilt_x * x + tilt_y * y
        a, b, c = unit_rng.standard_normal(3).tolist()
        bow = _standardised(a * x * x + b * x * y + c * y * y) * draw(*BOW)
        self._pattern = bow + noise * (1 - flicker**2) ** 0.5 * self._field(self._correlation)
        displacement = draw(*DISPLACEMENT) * pixels_per_metre
        self._sources = [
            axis + displacement * self._field(2 * self._correlation) for axis in (columns, rows)
        ]
        blobs = self._field(self._correlation / 2)
        self._object_holes = blobs < ndtri(draw(*HOLES_ON_OBJECTS))
        self._table_holes = blobs < ndtri(draw(*HOLES_ON_TABLE))

    def match(self, true: Array, table: Array) -> Array:
        """What stays from frame to frame, at the depth stream's own resolution; NaN in holes.

        `true` is each pixel's z in float32 metres, and `table` the same of the bare table.
        """
        true, table = (z[:: self._step, :: self._step] for z in (true, table))
        # Alignment keeps the nearest of the values that land on a pixel, so objects grow.
        grown = cv2.erode(true, _square(1))
        moved = cv2.remap(grown, *self._sources, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
        relief = cv2.morphologyEx(moved, cv2.MORPH_GRADIENT, _square(3 * self._blur))
        z = np.where(relief > SHARP_STEP, moved, cv2.GaussianBlur(moved, (0, 0), self._blur))
        near_object = cv2.dilate(np.uint8(table - true > ON_TABLE), _square(self._blur)) > 0
        holes = self._table_holes | (self._object_holes & near_object)
        holes |= self._occluded(moved) | (moved < self.min_range) | (moved > 0.99 * FAR)
        z = z * self._scale + self._pattern * (z / REFERENCE_RANGE) ** 2
        z[holes] = np.nan
        return z

    def read_out(self, matched: Array) -> Array:
        """One frame of what `match` gave: whole millimetres, in metres, at the image's size."""
        flicker = self._flicker * self._field(self._correlation)
        z = np.round((matched + flicker * (matched / REFERENCE_RANGE) ** 2) / UNIT) * UNIT
        z = cv2.resize(z, None, None, self._step, self._step, cv2.INTER_NEAREST)
        return np.ascontiguousarray(z[: self._full_size[1], : self._full_size[0]])

    def _occluded(self, z: Array) -> Array:
        """The pixels that something nearer hides from the right imager."""
        in_right = np.arange(z.shape[1], dtype=np.float32) - self._focal_length * BASELINE / z
        leftmost_beyond = np.minimum.accumulate(in_right[:, ::-1], axis=1)[:, ::-1]
        return in_right > leftmost_beyond

    def _field(self, correlation: float) -> Array:
        """Smooth noise of unit deviation, whose correlation falls to 1/e in that many pixels."""
        spacing = max(correlation / 2, 1)
        coarse = [int(side / spacing) + 2 for side in self._shape]
        smooth = cv2.GaussianBlur(self._rng.standard_normal(coarse, np.float32), (0, 0), 1)
        return _standardised(cv2.resize(smooth, self._shape[::-1], interpolation=cv2.INTER_CUBIC))


def _standardised(values: Array) -> Array:
    return (values - values.mean()) / values.std()


def _square(reach: float) -> Array:
    return np.ones((2 * round(reach) + 1,) * 2, np.uint8)
