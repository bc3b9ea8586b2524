"""Start nodes, from a launch file or as child processes."""
