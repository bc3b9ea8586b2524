"""Sort a table of objects by colour and size with a KUKA iiwa, with no labels and no training."""

from pkgutil import extend_path

# When a checkout shadows a non-editable install, still find the generated msg, srv and action.
__path__ = extend_path(__path__, __name__)
