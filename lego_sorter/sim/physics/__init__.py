"""The PyBullet world: the robot, the furniture, the pieces, and the collision watch."""
