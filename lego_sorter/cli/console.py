"""`lego-sorter console`: a running cell's front panel, in the browser."""

from typing import Annotated

import typer

from lego_sorter.cli.options import Namespace
from lego_sorter.ros.signals import catch_signals


def console(
    port: Annotated[int, typer.Option(help="By default 8765, or the next that is free.")] = 0,
    host: Annotated[
        str, typer.Option(help="The address to listen on. 0.0.0.0 lets other hosts in.")
    ] = "127.0.0.1",
    namespace: Namespace = "/",
) -> None:
    """Serve a running cell's console, and print its address. Whoever has that can move the arm."""
    interrupted = catch_signals()
    from lego_sorter.console.console import Console
    from lego_sorter.ros.names import checked_namespace
    from lego_sorter.ros.process import run_node

    arguments = ["--ros-args", "-r", f"__ns:={checked_namespace(namespace)}"]
    run_node(lambda: Console(host, port), interrupted, arguments)
