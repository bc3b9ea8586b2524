"""Hand-eye calibration: the board, the fit, the arm's tour, and imported results."""
