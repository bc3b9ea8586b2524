"""The camera's geometry against the table: projection, orthophoto and visibility."""
