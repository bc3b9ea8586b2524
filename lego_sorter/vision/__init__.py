"""An image in, measured objects out."""
