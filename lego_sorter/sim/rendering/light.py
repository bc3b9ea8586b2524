"""The illumination of a run, sampled once from its seed and fixed to the table.

Every factor multiplies the image's 8-bit levels. That is the harder reading: half the level is
a fifth of the light.
"""

from dataclasses import dataclass

import numpy as np
from typing_extensions import Self

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.layout import Area


@dataclass(frozen=True)
class Lighting:
    """The ranges that a light is drawn from."""

    exposure: tuple[float, float]
    cast: float  # each channel's gain lies this far from 1 at most
    gradient: float  # the most by which one end of the work area is darker than the other
    piece_shadow: tuple[float, float]  # the brightness left where a piece hides every lamp
    highlight: tuple[float, float]  # levels added where a piece mirrors a lamp
    hard_shadow: float  # the brightness left in a shadow across the table
    glare: tuple[float, float]  # levels added at the middle of the lamp's reflection
    blur: float  # pixels, the standard deviation
    noise: float  # levels, the standard deviation before any gain
    auto_exposure: bool = True


SHARP = 0.6  # pixels of blur that a focused lens and demosaicing leave
LIGHTINGS = {
    "even": Lighting((1, 1), 0, 0, (0.8, 0.9), (0, 0), 1, (0, 0), SHARP, 1, auto_exposure=False),
    "ordinary": Lighting((0.5, 1.3), 0.15, 0.3, (0.35, 0.75), (10, 60), 1, (0, 0), SHARP, 3),
    "harsh": Lighting((0.25, 1.8), 0.3, 0.6, (0.25, 0.7), (40, 140), 0.4, (40, 100), 1.5, 6),
}
MOST_LAMPS = 3
LAMP_ELEVATION_DEG = (35, 70)  # a brick's shadow is then 14 to 3.5 mm long
LAMP_SPREAD = (0.01, 0.12)  # radians, the standard deviation: from a spotlight to a ceiling panel
LAMP_POWER = (0.3, 1.0)  # relative to each other
SIDE_FILL = (0.65, 1.15)  # of the room's light on a level face, what reaches an upright one
SHININESS = (150, 600)  # Blinn-Phong exponents of polished plastic
GLARE_RADIUS = (0.025, 0.06)  # metres, the standard deviation of the bright patch
PENUMBRA = 0.004  # metres from full light to the full hard shadow
LIGHT_STREAM = 1  # keeps these draws apart from the layout's, which has the same seed


@dataclass(frozen=True, eq=False)
class Lamp:
    """A distant source of light, which casts shadows and is mirrored in the pieces."""

    direction: Array  # a unit vector towards it, in the base frame
    share: float  # of the brightness of a level face
    spread: float  # radians: its apparent size, which softens its shadows


@dataclass(frozen=True, eq=False)
class Light:
    """One sample of a Lighting. Positions are (x, y) on the table, in metres in the base frame."""

    kind: Lighting
    gains: Array  # of red, green and blue: the exposure times the cast
    centre: Array  # of the work area, where the gradient is 1
    slope: Array  # of the gradient, per metre
    shadow_edge: Array  # a point on the hard shadow's edge
    into_shadow: Array  # a unit vector across that edge
    glare_centre: Array
    glare_radius: float
    glare_peak: float
    lamps: tuple[Lamp, ...]
    side_fill: float
    highlight: float
    shininess: float

    @classmethod
    def draw(cls, name: str, area: Area, seed: int) -> Self:
        """Sample a light over the work area `area` from the ranges of `LIGHTINGS[name]`."""
        kind, rng = LIGHTINGS[name], np.random.default_rng([seed, LIGHT_STREAM])
        gains = rng.uniform(*kind.exposure) * (1 + rng.uniform(-kind.cast, kind.cast, 3))
        azimuth, *angles = rng.uniform(0, 2 * np.pi, 3)
        uphill, into_shadow = (np.array([np.cos(angle), np.sin(angle)]) for angle in angles)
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
            np.array(area.centre),
            uphill * swing / (corners @ uphill).max(),
            shadow_edge,
            into_shadow,
            glare_centre,
            rng.uniform(*GLARE_RADIUS),
            rng.uniform(*kind.glare),
            _draw_lamps(rng, azimuth, elevation, 1 - rng.uniform(*kind.piece_shadow)),
            rng.uniform(*SIDE_FILL),
            rng.uniform(*kind.highlight),
            rng.uniform(*SHININESS),
        )

    @property
    def ambient(self) -> float:
        """The share of a level face's brightness that comes from the room, and from no lamp."""
        return 1 - sum(lamp.share for lamp in self.lamps)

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


def _draw_lamps(
    rng: np.random.Generator, azimuth: float, elevation: float, total_share: float
) -> tuple[Lamp, ...]:
    """One lamp at these angles, in radians, and up to MOST_LAMPS in all."""
    more = rng.integers(MOST_LAMPS)
    azimuths = np.append(azimuth, rng.uniform(0, 2 * np.pi, more))
    elevations = np.append(elevation, np.radians(rng.uniform(*LAMP_ELEVATION_DEG, more)))
    level = np.cos(elevations)
    directions = np.c_[level * np.cos(azimuths), level * np.sin(azimuths), np.sin(elevations)]
    powers = rng.uniform(*LAMP_POWER, 1 + more)
    shares = total_share * powers / powers.sum()
    spreads = rng.uniform(*LAMP_SPREAD, 1 + more)
    return tuple(map(Lamp, directions, shares.tolist(), spreads.tolist()))
