"""An object's colour and surface marks."""
