"""Average a burst of frames from one pose. Studs and faint edges are lost in one frame's noise."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.lens import Frame

QUIET = 0.012  # noise as a share of the level: half of what a stud's rim takes away
DIM = 10.0  # the table's level over the noise: under this, a plate of its colour does not show
MOST_FRAMES = 12  # under half a second of a usual camera


def noise_of(image: Array) -> float:
    """The standard deviation of an image's noise, in levels of one channel."""
    rows = image[::8].astype(np.float32)
    differences = np.abs(rows[:, 3::2] - rows[:, :-3:2])
    # Edges are the outliers, and clipped pixels have no noise left to show.
    differences = differences[
        (rows[:, 3::2] < 255) & (differences <= np.percentile(differences, 95))
    ]
    # Below its 95th percentile, the difference of two pixels averages 1.02 standard deviations.
    return float(differences.mean() / 1.02) if len(differences) else 0.0


def frames_needed(image: Array) -> int:
    """How many frames like this one bring the noise down to QUIET, in its darker parts."""
    level = float(np.percentile(image[::16, ::16].mean(axis=2), 25)) + 1
    return int(np.clip(np.ceil((noise_of(image) / level / QUIET) ** 2), 1, MOST_FRAMES))


def mean_image(images: Sequence[Array]) -> Array:
    total = np.zeros(images[0].shape, np.float32)
    for image in images:
        cv2.accumulate(image, total)
    return cv2.convertScaleAbs(total, alpha=1 / len(images))


def denoised(shoot: Callable[[], Frame]) -> Frame:
    """A frame, with its colour averaged over as many as it needs."""
    first = shoot()
    more = [shoot().image for _ in range(frames_needed(first.image) - 1)]
    return replace(first, image=mean_image([first.image, *more]))
