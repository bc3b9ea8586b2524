"""Hand-eye calibration: the board, the fit, the arm's routine, and imported results."""
