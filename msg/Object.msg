# One object on the table. Lengths are metres, in the arm's base frame.
uint8[3] rgb
uint8[3] table_rgb       # the table beside it, in the same light
float64 length
float64 width
float64 height           # less any studs
bool height_assumed      # true if nothing measured it
float64 max_height       # that no part of it passes, given how well the height is known
float64[2] position
float64 yaw              # radians, of the long side
bool whole               # false if cut by the edge of the image or of the work area
bool clump               # true if it looks like several objects that touch
bool two_coloured        # true if another piece may show from under it, or on it
bool obstacle            # true if it is too big to be a few pieces: never picked or pushed
float32[] outline        # x0, y0, x1, y1, ... in pixels
float32[] footprint      # x0, y0, x1, y1, ... on the table
