"""The PyBullet world: arm, gripper, camera, light and bricks."""
