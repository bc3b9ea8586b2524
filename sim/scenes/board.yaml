# Nothing but the calibration board, to rehearse `lego-sorter calibrate`.
board: true
