"""What the planner remembers: each object's track, its state, and why it was left."""
