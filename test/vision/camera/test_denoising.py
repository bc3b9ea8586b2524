from dataclasses import replace

import numpy as np
import pytest
from vision.frames import empty

from lego_sorter.vision.camera.denoising import MOST_FRAMES, QUIET, denoised, noise_of


def camera(level, noise):
    rng, shots = np.random.default_rng(0), []

    def shoot():
        image = np.uint8(rng.normal(level, noise, (240, 320, 3)).round().clip(0, 255))
        shots.append(replace(empty()[0], image=image))
        return shots[-1]

    return shoot, shots


@pytest.mark.parametrize("noise", [2, 5, 10])
def test_noise_is_measured_in_spite_of_edges(noise):
    image = camera(100, noise)[0]().image
    image[:, 100:200] += 60
    assert noise_of(image) == pytest.approx(noise, rel=0.1)


@pytest.mark.parametrize(("noise", "frames"), [(1, 1), (20, MOST_FRAMES)])
def test_a_quiet_camera_is_not_waited_for_and_a_noisy_one_not_for_ever(noise, frames):
    shoot, shots = camera(150, noise)
    denoised(shoot)
    assert len(shots) == frames


def test_the_mean_is_quiet():
    assert denoised(camera(150, 4)[0]).image.std() < 1.1 * QUIET * 150
