"""The simulated camera: geometry, light, textures and sensor noise."""
