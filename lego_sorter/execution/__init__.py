"""The ports to the drivers, and the supervisor through which every motion goes."""
