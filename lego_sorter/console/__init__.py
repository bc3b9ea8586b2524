"""The cell's front panel in the browser: one more client of the ROS interfaces."""
