"""What a photograph shows that a picture of its bare table, from the same place, does not."""

from collections.abc import Sequence

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.segmentation.background import BLACK_OFFSET, inpainted
from lego_sorter.vision.segmentation.cues import MIN_AREA

SLACK, MOST_SLACK = 1, 5  # pixels by which two aligned pictures lie apart: usually, and at most
# Differences of the logarithm: an object's pixels pass the first, and some of them the second.
FAINT, CLEAR = 0.09, 0.26
OVER_NOISE = 3.0  # and these multiples of the usual difference
DEEPEST_SHADOW = 0.45  # of the level: what is darker is an object, even in the table's hue
JOINED = 5  # pixels: parts up to twice this apart are one object
SAME_TABLE = 0.25  # the correlation of two pictures' fine detail, from which they show one table
THUMBNAIL = 128, 96
FEWEST_FOR_MEDIAN, MOST_FOR_MEDIAN = 3, 31
MOST_CHANGED = 0.6  # of a picture


def changed(image: Array, empty: Array) -> Array | None:
    """A mask of the objects. None if most differs, so that `empty` is no picture of this table."""
    now = _logarithms(image)
    then = _logarithms(empty)
    then = _shifted(then, _shift(then, now))
    table = np.ones(image.shape[:2], bool)
    for _ in range(2):  # the light may have changed, smoothly
        difference = now - then
        light = np.median(difference[::4, ::4][table[::4, ::4]], axis=0)
        table &= np.abs(difference - light).max(axis=2) < CLEAR
        if table.mean() < 1 - MOST_CHANGED:
            return None
    small = np.s_[::8, ::8]
    light = inpainted((now - then)[small], masks.eroded(table, 8)[small])
    then = then + cv2.resize(light, table.shape[::-1])
    shade = (now - then).mean(axis=2)
    tint = np.abs(now - then - shade[..., None]).max(axis=2)
    change, surely = (_beyond(now, then, slack) for slack in (SLACK, MOST_SLACK))
    # A shadow keeps the hue, and begins softly.
    steps = cv2.morphologyEx(shade, cv2.MORPH_GRADIENT, masks.disc(2))
    shadow = (shade < 0) & (shade > np.log(DEEPEST_SHADOW)) & (tint < 0.04 - 0.15 * shade)
    change[shadow & (steps < CLEAR)] = 0
    noise = OVER_NOISE * float(np.percentile(change[table], 90))
    faint = masks.opened(change > max(FAINT, noise), 1)
    clear = masks.without_specks(faint & (surely > max(CLEAR, 2 * noise)), MIN_AREA / 2)
    return masks.filled(masks.reached_from(clear, masks.closed(faint, JOINED)))


def _beyond(now: Array, then: Array, slack: int) -> Array:
    """By how much each pixel differs from all that was within `slack` of it."""
    square = np.ones((2 * slack + 1,) * 2, np.uint8)
    over = cv2.max(now - cv2.dilate(then, square), cv2.erode(then, square) - now)
    return np.maximum.reduce([*cv2.split(over)]).clip(0)


def shared_tables(images: Sequence[Array]) -> list[Array | None]:
    """For each image, the median of those that show its table from the same place; else None."""
    details = np.array([_detail(image) for image in images])
    shapes = np.array([image.shape for image in images])
    alike = details @ details.T > SAME_TABLE
    alike &= (shapes[:, None] == shapes).all(axis=2)
    tables: list[Array | None] = [None] * len(images)
    left = np.ones(len(images), bool)
    while (counts := (alike & left).sum(axis=1) * left).max() >= FEWEST_FOR_MEDIAN:
        members = np.flatnonzero(alike[counts.argmax()] & left)
        sample = members[:: -(-len(members) // MOST_FOR_MEDIAN)]
        median = _median([images[index] for index in sample.tolist()])
        for index in members:
            tables[index], left[index] = median, False
    return tables


def _detail(image: Array) -> Array:
    """A unit vector of the grain and the marks. Their signs make an object count for no more."""
    small = _logarithms(cv2.resize(image, THUMBNAIL, interpolation=cv2.INTER_AREA)).mean(axis=2)
    signs = np.sign(small - cv2.GaussianBlur(small, (0, 0), 2.5)).ravel()
    return (signs - signs.mean()) / (np.linalg.norm(signs - signs.mean()) + 1e-6)


def _median(images: Sequence[Array]) -> Array:
    levels = np.array([np.median(image[::8, ::8]) + 1 for image in images])
    first = _logarithms(images[0])
    images = [_shifted(image, _shift(_logarithms(image), first)) for image in images]
    gains = np.median(levels) / levels
    evened = [
        cv2.convertScaleAbs(image, alpha=gain) for image, gain in zip(images, gains, strict=True)
    ]
    return np.sort(evened, axis=0, kind="stable")[len(images) // 2]


def _logarithms(image: Array) -> Array:
    return cv2.log(cv2.GaussianBlur(image.astype(np.float32), (0, 0), 1) + BLACK_OFFSET)


def _shift(then: Array, now: Array) -> tuple[float, float]:
    """The pixels by which the detail has moved, as when a stand has been knocked."""
    first, second = (cv2.Laplacian(each[..., 1], -1, ksize=5).clip(-1, 1) for each in (then, now))
    shift, peak = cv2.phaseCorrelate(first, second)
    return shift if peak > 0.05 else (0, 0)


def _shifted(image: Array, shift: tuple[float, float]) -> Array:
    matrix = np.column_stack([np.eye(2), shift])
    return cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
