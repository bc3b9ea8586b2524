"""Where a frame gives no evidence of bare table. Masks are in the orthophoto's pixels."""

import cv2

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.camera import faults
from lego_sorter.vision.camera.denoising import DIM, noise_of
from lego_sorter.vision.camera.visibility import BURNT_LEVEL

SMALLEST_PIECE = 7  # pixels, the radius of a disc that fits in a 1x1


def exposure_gaps(image: Array, table: Array, search_mask: Array) -> dict[faults.Hidden, Array]:
    """Masks of the table that is burnt out or too dim. `table` is its colour, in a coarser grid."""
    noise = noise_of(image)
    size = search_mask.shape[::-1]
    darkest, level = cv2.resize(table.min(axis=2), size), cv2.resize(table.mean(axis=2), size)
    return {
        faults.BurntOut(): search_mask & (darkest > BURNT_LEVEL),
        faults.TooDim(): search_mask & (level < DIM * noise),
    }


def could_hold_a_piece(mask: Array) -> Array:
    """The parts of a mask that are wide enough for the smallest piece."""
    return masks.opened(mask, SMALLEST_PIECE)
