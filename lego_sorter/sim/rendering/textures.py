"""What the table's top looks like: a square of each surface that repeats without a seam."""

from functools import cache

import numpy as np

from lego_sorter.cell.geometry import Array

TILE_PIXELS = 1024
TEXEL = 0.0005  # metres: about one pixel of the default camera

# sRGB. Grey is within three levels of a grey brick, and white and dark are near their bricks.
TABLE_COLOURS = {
    "grey": (153, 153, 153),
    "white": (238, 238, 234),
    "dark": (44, 44, 48),
    "wood": (186, 142, 96),
    "marked": (172, 168, 158),
}
FLOOR_COLOUR = (90, 88, 84)
SPECKLE, MOTTLE = 0.012, 0.008  # of the level: a laminate's grain and its stains
RINGS_PER_TILE = 40  # wood: a dark line every 13 mm, on average
LATE_WOOD = np.array([0.2, 0.26, 0.32])  # how much darker red, green and blue are in those lines


@cache
def tile(surface: str) -> Array:
    """The seamless RGB uint8 texture of a surface of TABLE_COLOURS, TEXEL metres to a pixel."""
    rng = np.random.default_rng(0)
    shade = 1 + SPECKLE * _noise(rng, 0.0005, 0.0005) + MOTTLE * _noise(rng, 0.02, 0.02)
    levels = shade[..., None] * TABLE_COLOURS[surface]
    if surface == "wood":
        across = np.arange(TILE_PIXELS)[:, None] / TILE_PIXELS
        rings = RINGS_PER_TILE * across + 0.9 * _noise(rng, 0.07, 0.012)
        lines = (0.5 + 0.5 * np.cos(2 * np.pi * rings)) ** 3
        fibres = 0.12 * _noise(rng, 0.012, 0.0004) + 0.15 * _noise(rng, 0.1, 0.015)
        levels *= 1 - (0.7 * lines + fibres)[..., None] * LATE_WOOD
    return np.clip(levels + 0.5, 0, 255).astype(np.uint8)


def _noise(rng: np.random.Generator, along: float, across: float) -> Array:
    """Smooth periodic noise of unit deviation, with features of these sizes in metres."""
    rows = np.fft.fftfreq(TILE_PIXELS, TEXEL)[:, None] * across
    columns = np.fft.rfftfreq(TILE_PIXELS, TEXEL) * along
    spectrum = np.fft.rfft2(rng.standard_normal((TILE_PIXELS, TILE_PIXELS)))
    smooth = np.fft.irfft2(spectrum * np.exp(-2 * np.pi**2 * (rows**2 + columns**2)))
    return (smooth - smooth.mean()) / smooth.std()
