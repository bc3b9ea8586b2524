"""The three nodes for a real cell. Nothing moves until the planner gets a goal."""

from lego_sorter.ros.launch.descriptions import cell_launch


def generate_launch_description():
    return cell_launch()
