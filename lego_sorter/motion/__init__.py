"""Kinematics, collision checks, grasps and timing."""
