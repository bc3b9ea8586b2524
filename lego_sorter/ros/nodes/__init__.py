"""The three nodes of a cell, and the node behind `check` and `calibrate`."""
