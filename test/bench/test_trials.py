import numpy as np

from lego_sorter.bench.picks import bench_picks, least_time
from lego_sorter.bench.scenes import random_scene
from lego_sorter.bench.trials import Trial


def trial(*placed):
    truth = [{"size": "2x2", "colour": colour, "bin": index} for colour, index in placed]
    return Trial({"outcome": "done"}, truth)


def test_a_trial_counts_only_bricks_in_a_bin_that_is_their_classs_alone():
    assert trial(("red", 1), ("red", 1), ("blue", 0)).perfect
    assert trial(("red", 1), ("red", 0), ("red", 0), ("blue", None)).right == 2
    assert trial(("red", 0), ("red", 0), ("blue", 0)).right == 2
    assert trial(("red", None)).right == 0


def test_a_random_scene_has_as_many_classes_as_bins():
    for seed in range(20):
        scene = random_scene(seed, 30, 4, 0)
        assert len({(each.size, each.colour) for each in scene.bricks}) == scene.bins == 4
        assert len(scene.pieces) == 30


def test_planned_motion_beats_the_baseline_and_not_the_bound():
    """In simulated seconds, which no machine's speed changes."""
    figures = bench_picks(range(1), 0, lambda: None)
    assert figures["ours as a share of"]["baseline"] < 0.75
    assert 1 < figures["ours as a share of"]["bound"] < 1.8
    assert figures["in-process"]["in_their_bin"] == 24


def test_the_bound_is_a_triangle_or_a_trapezoid_of_velocity():
    limits = np.array([1.0, 1.0]), np.array([2.0, 2.0])
    assert least_time(np.array([0.125, 0]), *limits) == 0.5
    assert least_time(np.array([0.125, 3]), *limits) == 3.5
