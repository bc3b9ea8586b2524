"""The simulator and the three nodes. Sorts once, unless autostart:=false, and keeps running."""

from lego_sorter.ros.launch.descriptions import simulation_launch


def generate_launch_description():
    return simulation_launch()
