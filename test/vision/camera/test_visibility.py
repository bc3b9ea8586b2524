from dataclasses import replace

import numpy as np
import pytest
from vision.frames import RED, SKIN, empty, painted, states_at

from lego_sorter.cell.geometry import Box, transform
from lego_sorter.cell.height_map import BARE
from lego_sorter.vision.camera import faults
from lego_sorter.vision.table import measure_table


def test_an_occluder_is_no_object_and_hides_the_table():
    frame, cell = empty()
    frame = painted(frame, RED, ((0.57, 0.0), (0.04, 0.04)))
    assert len(measure_table(frame, cell).objects) == 1
    gripper = Box("the gripper", transform((0.57, 0, 0.1)), np.array([0.04, 0.04, 0.04]))
    view = measure_table(frame, cell, [gripper])
    assert (view.objects, view.hidden) == ((), "part of the work area is behind the gripper")


def test_a_box_around_the_lens_or_behind_it_hides_nothing():
    frame, cell = empty()
    boxes = [
        Box("the wrist", frame.base_from_camera @ transform((0, 0, z)), np.full(3, 0.05))
        for z in (-0.02, -0.2)
    ]
    assert measure_table(frame, cell, boxes).hidden == ""


@pytest.mark.parametrize(
    ("colour", "centre", "size"),
    [
        (SKIN, (0.68, 0.0), (0.25, 0.08)),  # a hand from the side
        ((240, 240, 240), (0.57, 0.0), (0.15, 0.21)),  # sheets: within the work area
        ((240, 240, 240), (0.7, 0.1), (0.3, 0.21)),  # over its edge
        ((90, 90, 90), (0.57, 0.2), (0.5, 0.3)),  # and right across it, as a shadow would be
    ],
)
def test_something_too_big_to_be_a_piece_is_an_obstacle(colour, centre, size):
    frame, cell = empty()
    view = measure_table(painted(frame, colour, (centre, size)), cell)
    assert [item.obstacle for item in view.objects] == [True]
    assert states_at(view, [centre]) != BARE


@pytest.mark.parametrize(
    ("level", "fault", "words"),
    [
        (2, faults.BlackImage, "black"),
        (270, faults.BurntOutImage, "burnt out"),
        (90, faults.FeaturelessImage, "mark on it outside the work area"),
    ],
)
def test_a_frame_that_shows_nothing_is_a_fault_and_not_an_empty_table(level, fault, words):
    frame, cell = empty()
    noisy = np.random.default_rng(0).normal(level, 6, frame.image.shape)
    vignette = np.linspace(1, 0.95, frame.lens.width)[:, None]
    with pytest.raises(fault, match=words):
        measure_table(
            replace(frame, image=np.uint8((noisy * vignette).clip(0, 255)), depth=None), cell
        )


@pytest.mark.parametrize(("gain", "dim"), [(0.3, True), (1.0, False)])
def test_a_table_too_dim_to_show_a_black_brick_is_not_called_empty(gain, dim):
    frame, cell = empty(table="dark")
    noisy = np.random.default_rng(0).normal(frame.image * gain, 3)
    view = measure_table(replace(frame, image=np.uint8(noisy.clip(0, 255))), cell)
    assert ("too dim" in view.hidden) == dim
