"""The everyday name of an object's colour. Names are for people; no grouping depends on them."""

from colorsys import rgb_to_hsv

import numpy as np
from numpy.typing import ArrayLike

from lego_sorter.sorting.features import MID_GREY

GAINS = (0.85, 1.9)  # the most that is put down to exposure; the rest is the table's own shade
DARK_TABLE = 60  # levels: below this the table is dark itself, and says little about the light
PAINTED_TABLE = 0.45  # saturation: above this its tint is its own, and not the light's
NEUTRAL = 0.18  # saturation: below this an object is white, grey or black

# Up to which hue, in degrees, and the name when vivid, when dark and when pale.
HUES = (
    (14, "red", "dark red", "pink"),
    (38, "orange", "brown", "tan"),
    (54, "yellow", "olive", "tan"),
    (62, "yellow", "olive", "yellow"),
    (90, "lime", "olive", "lime"),
    (170, "green", "green", "green"),
    (203, "azure", "teal", "azure"),
    (250, "blue", "dark blue", "light blue"),
    (305, "purple", "purple", "lavender"),
    (342, "pink", "purple", "pink"),
    (360, "red", "dark red", "pink"),
)
# Levels of the brightest channel, about midway between those of the bricks on either side.
BLACK_BELOW, DARK_GREY_BELOW, DARK_BELOW, WHITE_FROM = 66, 118, 120, 175
PALE = 0.44  # saturation


def colour_name(rgb: ArrayLike, table_rgb: ArrayLike) -> str:
    seen, table = np.asarray(rgb, float), np.maximum(np.asarray(table_rgb, float), 1)
    gain = np.clip(MID_GREY / table.mean(), *GAINS) if table.mean() >= DARK_TABLE else 1.15
    # The table's tint may be the light's or its own, so a colour is neutral if it is so either way.
    painted = rgb_to_hsv(*table)[1] > PAINTED_TABLE or table.mean() < DARK_TABLE / 3
    tint = np.ones(3) if painted else table / table.mean()
    neutral = min(rgb_to_hsv(*(seen / part + 1))[1] for part in (1, tint, tint**0.5)) < NEUTRAL
    hue, saturation, value = rgb_to_hsv(*(gain * seen / tint**0.5 + 1))
    if value < BLACK_BELOW and (saturation < 0.7 or value < BLACK_BELOW / 2):
        return "black"
    if neutral:
        return (
            "white" if value >= WHITE_FROM else "grey" if value >= DARK_GREY_BELOW else "dark grey"
        )
    vivid, dark, pale = next(names for end, *names in HUES if hue * 360 <= end)
    return dark if value < DARK_BELOW else pale if saturation < PALE else vivid
