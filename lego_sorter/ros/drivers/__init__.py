"""Clients of the arm's, the gripper's and the camera's drivers."""
