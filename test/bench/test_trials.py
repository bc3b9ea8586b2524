from lego_sorter.bench.picks import bench_picks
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


def test_planned_motion_beats_the_baseline_and_is_near_the_bound():
    """In simulated seconds, which no machine's speed changes."""
    figures = bench_picks(range(1), 0, lambda: None)
    assert figures["ours as a share of"]["baseline"] < 0.75
    assert 1 < figures["ours as a share of"]["bound"] < 1.25
    assert figures["in-process"]["in_their_bin"] == 24
