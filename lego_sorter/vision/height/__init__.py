"""How high things stand: from depth, from a second view, or from an outline alone."""
