"""Which object goes in which bin."""
