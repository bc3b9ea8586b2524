import cv2
import numpy as np
import pytest

from lego_sorter.sim.rendering.depth import DepthSensor
from lego_sorter.sim.rendering.pinhole import Pinhole

FOCAL = 460
CAMERA = Pinhole(640, 360, np.diag([FOCAL, FOCAL, 1.0]), np.eye(4))


def sensor(seed=0):
    return DepthSensor(CAMERA, np.random.default_rng(seed), np.random.default_rng([seed, 1]))


def frames(device, distance, block=0.0, count=1):
    """Of a table at that distance, with a block of that height on rows and columns 100 to 300."""
    table = np.full((360, 640), distance, np.float32)
    true = table.copy()
    true[100:300, 100:300] -= block
    matched = device.match(true, table)
    return [device.read_out(matched) for _ in range(count)]


def less_the_bow(depth):
    y, x = np.nonzero(np.isfinite(depth))
    terms = np.column_stack([x**0, x, y, x * x, x * y, y * y]).astype(float)
    fit = np.linalg.lstsq(terms[::50], depth[y, x][::50], rcond=None)[0]
    rest = np.zeros_like(depth)
    rest[y, x] = depth[y, x] - terms @ fit
    return rest


@pytest.mark.parametrize("seed", range(3))
def test_a_bare_table_has_the_noise_of_a_real_frame_and_less_from_nearer(seed):
    (far,), (near,) = frames(sensor(seed), 0.47), frames(sensor(seed), 0.3)
    noise = less_the_bow(far)
    assert 0.0012 < noise.std() < 0.0022
    assert 0.35 < less_the_bow(near).std() / noise.std() < 0.5
    along = [(noise[:, lag:] * noise[:, :-lag]).mean() / noise.var() for lag in range(1, 20)]
    assert 0.005 < (1 + np.argmax(np.less(along, 1 / np.e))) * 0.47 / FOCAL < 0.011
    assert np.isnan(far).mean() < 0.01
    assert np.nanmax(np.abs(far * 1000 - np.round(far * 1000))) < 1e-3


def test_the_absolute_error_can_be_as_large_as_a_brick():
    errors = [abs(np.nanmean(frames(sensor(seed), 0.47)[0]) - 0.47) for seed in range(12)]
    assert 0.006 < max(errors) < 0.0096


def test_averaging_frames_from_one_pose_leaves_most_of_the_noise():
    taken = frames(sensor(), 0.47, count=8)
    assert np.nanstd(taken[0] - taken[1]) > 0.0004
    assert less_the_bow(np.mean(taken, axis=0)).std() > 0.85 * less_the_bow(taken[0]).std()


def test_a_low_step_is_smeared_and_a_high_one_is_sharp_with_a_shadow_on_its_left():
    (bare,) = frames(sensor(), 0.47)
    low, high = (bare - frames(sensor(), 0.47, block)[0] for block in (0.01, 0.1))
    right_edge = np.s_[120:280, 280:320]
    for rise, block, pixels in ((low, 0.01, (5, 10)), (high, 0.1, (0, 0.5))):
        assert np.nanmedian(rise[120:280, 120:280]) == pytest.approx(block, rel=0.05)
        between = (rise[right_edge] > 0.1 * block) & (rise[right_edge] < 0.9 * block)
        assert pixels[0] <= between.sum(axis=1).mean() < pixels[1]
    holes = np.isnan(high).astype(np.uint8)
    assert 0.015 < cv2.mean(holes[120:280, 120:280])[0] < 0.09
    shadow = FOCAL * 0.05 * (1 / 0.37 - 1 / 0.47)
    assert holes[120:280, 70:105].sum(axis=1).mean() == pytest.approx(shadow, abs=2)
    assert holes[120:280, 295:330].sum(axis=1).mean() < 2


def test_what_is_too_near_has_no_reading():
    assert np.isnan(frames(sensor(), 0.42, block=0.26)[0][120:280, 120:280]).all()
