"""Segmentation: background model, foreground mask, and instances."""
