"""The two ways in which the product says no."""


class BadInput(ValueError):
    """Something that the user gave is wrong. The message is one line that names the cause."""


class Fault(RuntimeError):
    """The cell cannot go on safely. The message is one line that names the cause."""
