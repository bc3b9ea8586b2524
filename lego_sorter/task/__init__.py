"""One sort: look, group, pick, place and verify. Knows nothing of ROS or PyBullet."""
