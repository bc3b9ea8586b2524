import cv2
import numpy as np
import pytest

from lego_sorter.cell.layout import Area
from lego_sorter.sim.rendering.light import LIGHTINGS, Light
from lego_sorter.sim.rendering.sensor import AutoExposure, defocus, read_out

AREA = Area(centre=(0.57, 0.1), size=(0.26, 0.44), yaw_deg=25)
GRID = np.mgrid[0.3:0.85:0.005, -0.2:0.4:0.005].reshape(2, -1).T
POINTS = GRID[AREA.depth_of(GRID) >= 0]


def lights(name):
    return [Light.draw(name, AREA, seed) for seed in range(400)]


@pytest.mark.parametrize(
    ("name", "darkest", "brightest", "cast", "gradient"),
    [("ordinary", 0.5, 1.3, 0.15, 0.3), ("harsh", 0.25, 1.8, 0.3, 0.6)],
)
def test_draws_fill_their_ranges_and_stay_inside(name, darkest, brightest, cast, gradient):
    drawn = lights(name)
    gains = np.array([light.gains for light in drawn])
    assert darkest * (1 - cast) <= gains.min() < darkest * (1 - cast / 2)
    assert brightest * (1 + cast / 2) < gains.max() <= brightest * (1 + cast)
    tint = (gains.max(axis=1) / gains.min(axis=1)).max()
    assert 1 + 2 * cast < tint <= (1 + cast) / (1 - cast)
    ends = np.array([1 + (AREA.corners - light.centre) @ light.slope for light in drawn])
    assert 0.95 * gradient < (1 - ends.min(axis=1) / ends.max(axis=1)).max() <= gradient


def test_even_light_is_the_same_everywhere():
    light = Light.draw("even", AREA, 5)
    assert np.all(light.brightness(POINTS)[:, None] * light.gains == 1)
    assert not light.glare(POINTS).any()


def test_harsh_light_has_glare_and_a_shadow_at_40_percent_across_the_work_area():
    for light in lights("harsh")[:50]:
        shade = light.brightness(POINTS) / (1 + (POINTS - light.centre) @ light.slope)
        assert (shade.min(), shade.max()) == pytest.approx((0.4, 1))
        assert light.glare(POINTS).max() > 35


def test_the_harsh_sensor_blurs_adds_noise_and_clips():
    harsh, rng = LIGHTINGS["harsh"], np.random.default_rng(0)
    ideal = np.full((600, 200, 3), 60, np.float32)
    ideal[:, 100:], ideal[:, 170:], ideal[:, :20] = 200, 400, 0
    image = read_out(defocus(ideal, harsh.blur), 1, harsh.noise, rng)
    assert image[:, 30:90].std() == pytest.approx(6, rel=0.03)
    assert image[:, 180:].min() == 255
    assert image[:, :10].max() < 40, "noise below zero should clip, not wrap round"
    spread = cv2.moments(np.diff(image.mean(axis=(0, 2)))[None, 93:106])
    assert np.sqrt(spread["mu20"] / spread["m00"]) == pytest.approx(1.5, abs=0.2)


def test_lamps_and_shadows_differ_from_seed_to_seed():
    drawn = lights("ordinary")
    assert {len(light.lamps) for light in drawn} == {1, 2, 3}
    depths = [light.ambient for light in drawn]
    assert (min(depths), max(depths)) == pytest.approx((0.35, 0.75), abs=0.01)
    spreads = [lamp.spread for light in drawn for lamp in light.lamps]
    assert max(spreads) > 8 * min(spreads)


def test_the_meter_aims_for_its_level_within_its_range():
    meter, rng = AutoExposure(level=120, least_gain=0.5, most_gain=2), np.random.default_rng(0)
    seen = {}
    for level in (20, 200, 600):
        levels = np.full((100, 100, 3), level, np.float32)
        seen[level] = read_out(levels, meter.gain(levels), 3, rng)
    assert [image.mean() for image in seen.values()] == pytest.approx([40, 120, 255], abs=0.5)
    assert seen[200].std() == pytest.approx(3, rel=0.05)
