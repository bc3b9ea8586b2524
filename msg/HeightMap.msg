# A grid over the work area and its surround. The arrays run row by row.
uint8 BARE=0
uint8 OCCUPIED=1
uint8 UNKNOWN=2
uint32 rows
uint32 columns
float64[6] table_from_cells   # 2 x 3, row by row: (column, row, 1) to x and y in the arm's base frame
uint8[] state
float32[] ceiling             # metres above the table that nothing there passes
int16[] owner                 # the index of the object that stands there, or -1
