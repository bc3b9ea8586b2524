"""Colour spaces. Arrays hold one colour in their last axis."""

import numpy as np
from numpy.typing import ArrayLike

from lego_sorter.cell.geometry import Array

# CIE XYZ of linear sRGB, each row over that of the D65 white.
XYZ_FROM_RGB = np.array(
    [[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]]
)


def linear(srgb: ArrayLike) -> Array:
    """The light, 0 to 1, that sRGB levels of 0 to 255 stand for."""
    level = np.asarray(srgb, float) / 255
    return np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)


def lab(light: Array) -> Array:
    """CIE L*a*b* of linear sRGB. Unlike OpenCV's, it takes colours brighter than white."""
    xyz = light @ XYZ_FROM_RGB.T
    x, y, z = np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz * 841 / 108 + 4 / 29).T
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)
