"""Where a frame gives no evidence of bare table. Masks are in the orthophoto's pixels."""

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.camera import faults
from lego_sorter.vision.camera.visibility import BURNT_LEVEL

SMALLEST_PIECE = 7  # pixels, the radius of a disc that fits in a 1x1
# The table's level over the sensor's noise. Under the first a black brick does not always show.
# Under the second a brick does, but a plate of the table's colour can be lost.
DIM, FAINT = 5.0, 12.0


def exposure_gaps(image: Array, table: Array, search_mask: Array) -> dict[faults.Hidden, Array]:
    """Masks of the table that is burnt out or too dim. `table` is its colour, in a coarser grid."""
    rows = image[::8].astype(np.float32)
    differences = np.abs(rows[:, 3:] - rows[:, :-3])[search_mask[::8, 3:]]
    # The median difference of two pixels is 0.95 standard deviations of their noise.
    noise = float(np.median(differences)) / 0.95
    size = image.shape[1::-1]
    darkest, level = cv2.resize(table.min(axis=2), size), cv2.resize(table.mean(axis=2), size)
    return {
        faults.BurntOut(): search_mask & (darkest > BURNT_LEVEL),
        faults.TooDim(): search_mask & (level < DIM * noise),
    }


def could_hold_a_piece(mask: Array) -> Array:
    """The parts of a mask that are wide enough for the smallest piece."""
    return masks.opened(mask, SMALLEST_PIECE)
