"""Scene files, the cell that they run in, and where their pieces are laid."""
