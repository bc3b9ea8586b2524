"""A Robotiq 2F-85's driver in the namespace /gripper, where it collides with no arm's."""

from lego_sorter.ros.launch.robotiq import robotiq_launch


def generate_launch_description():
    return robotiq_launch()
