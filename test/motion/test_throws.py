import numpy as np
import pytest

from lego_sorter.bench.picks import least_time
from lego_sorter.cell.iiwa import MAX_ACCELERATION
from lego_sorter.motion.throws import Launch, flight_times

MAX_VELOCITY = np.linspace(1.3, 2.4, 7)


@pytest.mark.parametrize("way", [0.05, 0.4, -2.0])
def test_a_rise_and_a_fall_along_the_way_cost_no_more_than_the_way_itself(way):
    start, end, step = np.zeros(7), way * np.eye(7)[0], np.sign(way) * 0.02 * np.eye(7)[0]
    up, down = Launch(start, start + step), Launch(end, end - step)
    seconds = up.seconds + flight_times(up, down, MAX_VELOCITY).max() + down.seconds
    assert seconds == pytest.approx(least_time(np.abs(end), MAX_VELOCITY, MAX_ACCELERATION))


def test_a_joint_that_rises_the_wrong_way_must_turn_round_first():
    step = 0.02 * np.eye(7)[0]
    up = Launch(np.zeros(7), step)
    there_and_back = flight_times(up, up, MAX_VELOCITY)[0]
    assert there_and_back == pytest.approx(2 * up.seconds)
