"""Text for people: the names of colours, and descriptions of objects and groups."""

from collections.abc import Sequence
from colorsys import rgb_to_hsv
from itertools import compress
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from lego_sorter.sorting.features import MID_GREY, By
from lego_sorter.sorting.linkage import kinds_of
from lego_sorter.sorting.sides import upright_sides
from lego_sorter.vision.detection import Detection

Unit = Literal["m", "px"]  # of the objects' lengths; metres are told as millimetres

MOST_COLOURS, MOST_SIZES = 3, 2  # that are listed for one group, to keep it to a line

GAINS = (0.85, 1.9)  # the most that is put down to exposure; the rest is the table's own shade
DARK_TABLE = 60  # levels: below this the table is dark itself, and says little about the light
DARK_TABLE_GAIN = 1.15  # assumed on such a table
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


def name_object(obj: Detection, unit: Unit = "m") -> str:
    """Such as "green 32 × 16 × 10 mm"."""
    return f"{_colours([obj])} {_sizes([obj], unit)}"


def describe(objects: Sequence[Detection], unit: Unit = "m") -> str:
    """Such as "green, 32 × 16 × 10 mm, 3 objects". The commonest colour comes first."""
    if not objects:
        return "no objects"
    return f"{_colours(objects)}, {_sizes(objects, unit)}, {counted(len(objects), 'object')}"


def describe_likes(obj: Detection, by: By) -> str:
    """Such as "red", "32 × 16 × 10 mm" or both: all that is like an object."""
    colour, size = _colours([obj]), _sizes([obj], "m")
    return {"colour": colour, "size": size, "both": f"{colour} {size}"}.get(
        by, f"of the kind of the {colour} {size} one"
    )


def counted(count: int, noun: str) -> str:
    """Such as "1 object" or "3 objects"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def colour_name(rgb: ArrayLike, table_rgb: ArrayLike) -> str:
    """The everyday name of a colour, given the table's beside it. Both are 8-bit RGB."""
    seen, table = np.asarray(rgb, float), np.maximum(np.asarray(table_rgb, float), 1)
    gain = DARK_TABLE_GAIN
    if table.mean() >= DARK_TABLE:
        gain = np.clip(MID_GREY / table.mean(), *GAINS)
    # The table's tint may be the light's or its own, so a colour is neutral if it is so either way.
    painted = rgb_to_hsv(*table)[1] > PAINTED_TABLE or table.mean() < DARK_TABLE / 3
    tint = np.ones(3) if painted else table / table.mean()
    neutral = min(rgb_to_hsv(*(seen / part + 1))[1] for part in (1, tint, tint**0.5)) < NEUTRAL
    hue, saturation, value = rgb_to_hsv(*(gain * seen / tint**0.5 + 1))
    if value < BLACK_BELOW and (saturation < 0.7 or value < BLACK_BELOW / 2):
        return "black"
    if neutral:
        if value >= WHITE_FROM:
            return "white"
        return "grey" if value >= DARK_GREY_BELOW else "dark grey"
    vivid, dark, pale = next(names for end, *names in HUES if hue * 360 <= end)
    if value < DARK_BELOW:
        return dark
    return pale if saturation < PALE else vivid


def _colours(objects: Sequence[Detection]) -> str:
    kinds = sorted(_kinds(objects, "colour"), key=len, reverse=True)
    *names, last = dict.fromkeys(map(_median_colour_name, kinds))
    if len(names) >= MOST_COLOURS:
        return f"{len(names) + 1} colours"
    return f"{', '.join(names)} and {last}" if names else last


def _median_colour_name(objects: Sequence[Detection]) -> str:
    rgb, table_rgb = np.median([(item.rgb, item.table_rgb) for item in objects], axis=0)
    return colour_name(rgb, table_rgb)


def _sizes(objects: Sequence[Detection], unit: Unit) -> str:
    kinds, own = kinds_of(objects, "size"), upright_sides(objects)
    sides = [np.median(own[kinds == kind], axis=0) for kind in range(kinds.max() + 1)]
    sizes = [" × ".join(f"{side:.0f}" for side in size) for size in sorted(sides, key=np.prod)]
    symbol = "mm" if unit == "m" else "px"
    if len(sizes) > MOST_SIZES:
        return f"{sizes[0]} to {sizes[-1]} {symbol}"
    return f"{' and '.join(sizes)} {symbol}"


def _kinds(objects: Sequence[Detection], by: By) -> list[list[Detection]]:
    kinds = kinds_of(objects, by)
    return [list(compress(objects, kinds == kind)) for kind in range(kinds.max() + 1)]
