"""Simulated drivers, which behave as the real ones do."""
