"""Fit footprints, rectangles and cuboids to segmented objects."""
