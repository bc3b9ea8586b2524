"""What a cell is: its validated file, poses, camera model and bins."""
