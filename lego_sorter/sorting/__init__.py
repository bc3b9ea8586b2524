"""The task (look, group, pick, place, verify) and the ports that it drives."""
