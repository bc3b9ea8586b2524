"""One file per node, the clients of the drivers, and conversions."""
