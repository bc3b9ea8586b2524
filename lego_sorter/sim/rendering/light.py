"""The illumination of a run, sampled once from its seed and fixed to the table.

Every factor multiplies the image's 8-bit levels. That is the harder reading: half the level is
a fifth of the light.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.layout import Area


@dataclass(frozen=True)
class Lighting:
    """The ranges that a light is drawn from."""

    exposure: tuple[float, float]
    cast: float  # each channel's gain lies this far from 1 at most
    gradient: float  # the most by which one end of the work area is darker than the other
    piece_shadow: float  # the brightness left in a piece's shadow
    hard_shadow: float  # the brightness left in a shadow across the table
    glare: tuple[float, float]  # levels added at the middle of the lamp's reflection
    blur: float  # pixels, the standard deviation
    noise: float  # levels, the standard deviation


SHARP = 0.6  # pixels of blur that a focused lens and demosaicing leave
LIGHTINGS = {
    "even": Lighting((1, 1), 0, 0, 0.85, 1, (0, 0), SHARP, 1),
    "ordinary": Lighting((0.5, 1.3), 0.15, 0.3, 0.6, 1, (0, 0), SHARP, 3),
    "harsh": Lighting((0.25, 1.8), 0.3, 0.6, 0.6, 0.4, (40, 100), 1.5, 6),
}
LAMP_ELEVATION_DEG = (45, 70)  # a brick's shadow is then 10 to 3.5 mm long
GLARE_RADIUS = (0.025, 0.06)  # metres, the standard deviation of the bright patch
PENUMBRA = 0.004  # metres from full light to the full hard shadow
LIGHT_STREAM = 1  # keeps these draws apart from the layout's, which has the same seed


@dataclass(frozen=True, eq=False)
class Light:
    """One sample of a Lighting. Positions are (x, y) on the table, in metres in the base frame."""

    kind: Lighting
    gains: Array  # of red, green and blue: the exposure times the cast
    to_lamp: Array  # a unit vector
    centre: Array  # of the work area, where the gradient is 1
    slope: Array  # of the gradient, per metre
    shadow_edge: Array  # a point on the hard shadow's edge
    into_shadow: Array  # a unit vector across that edge
    glare_centre: Array
    glare_radius: float
    glare_peak: float

    @classmethod
    def draw(cls, name: str, area: Area, seed: int) -> Self:
        """Sample a light over the work area `area` from the ranges of `LIGHTINGS[name]`."""
        kind, rng = LIGHTINGS[name], np.random.default_rng([seed, LIGHT_STREAM])
        gains = rng.uniform(*kind.exposure) * (1 + rng.uniform(-kind.cast, kind.cast, 3))
        lamp, uphill, into_shadow = (
            np.array([np.cos(angle), np.sin(angle)]) for angle in rng.uniform(0, 2 * np.pi, 3)
        )
        elevation = np.radians(rng.uniform(*LAMP_ELEVATION_DEG))
        fall = rng.uniform(0, kind.gradient)
        # From 1 + swing at one corner to 1 − swing at the other, a ratio of 1 − fall.
        swing = fall / (2 - fall)
        corners = area.corners - area.centre
        # The corners' diagonals span the area: ±0.5 of each reaches the middle of its sides.
        shadow_edge, glare_centre = area.centre + rng.uniform(-0.5, 0.5, (2, 2)) @ corners[:2]
        return cls(
            kind,
            gains,
            np.append(lamp * np.cos(elevation), np.sin(elevation)),
            np.array(area.centre),
            uphill * swing / (corners @ uphill).max(),
            shadow_edge,
            into_shadow,
            glare_centre,
            rng.uniform(*GLARE_RADIUS),
            rng.uniform(*kind.glare),
        )

    def brightness(self, points: Array) -> Array:
        """The factor that the gradient and the hard shadow put on each point (..., 2)."""
        # Far from the work area the gradient levels off, so that it never reaches black.
        gradient = np.clip(1 + (points - self.centre) @ self.slope, 0.4, 1.6)
        shade = np.clip((points - self.shadow_edge) @ self.into_shadow / PENUMBRA + 0.5, 0, 1)
        return gradient * (1 - shade * (1 - self.kind.hard_shadow))

    def glare(self, points: Array) -> Array:
        """The levels that the lamp's reflection adds to whatever lies at each point (..., 2)."""
        x, y = np.moveaxis((points - self.glare_centre) / self.glare_radius, -1, 0)
        return self.glare_peak * np.exp(-(x * x + y * y) / 2)

    def shadow_of(self, points: Array, table_height: float) -> Array:
        """Where on the table the shadows of points (n, 3) fall."""
        heights = np.maximum(points[:, 2:] - table_height, 0)
        return points - heights * self.to_lamp / self.to_lamp[2]
