"""Start one node as a process: `python -m lego_sorter.ros.launch.start MODULE --ros-args ...`."""

import sys
from importlib import import_module

from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.ros.signals import catch_signals

PACKAGES = {"simulator": "lego_sorter.ros.sim", "console": "lego_sorter.console"}


def start(name: str, package: str = "") -> None:
    """Run the `NODE` of the module of that name, from `package` or else from our own."""
    package = package or PACKAGES.get(name, "lego_sorter.ros.nodes")
    interrupted = catch_signals()  # before the slow imports, which a Ctrl-C would break into
    try:
        process = import_module("lego_sorter.ros.process")
        process.run_node(import_module(f"{package}.{name}").NODE, interrupted)
    except (BadInput, Fault) as error:
        print(f"{name}: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 1)


if __name__ == "__main__":
    package, _, name = sys.argv[1].rpartition(".")
    start(name, package)
