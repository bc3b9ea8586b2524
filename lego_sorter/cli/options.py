"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Namespace = Annotated[str, typer.Option(help="The cell's ROS namespace.")]
UseSimTime = Annotated[bool, typer.Option("--use-sim-time", help="The drivers run on /clock.")]
CellFile = Annotated[Path, typer.Argument(metavar="CELL", help="The cell file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]

NClusters = Annotated[
    int,
    typer.Option("--n-clusters", "--bins", help="1 up to the number of bins.", show_default=False),
]
By = Annotated[str, typer.Option(help="colour, size, both or kind.", show_default=False)]
Method = Annotated[str, typer.Option(help="robust or published.", show_default=False)]
Weighting = Annotated[str, typer.Option(help="gap_ratio, cv or uniform.", show_default=False)]
Exponent = Annotated[float, typer.Option(help="Of the weights.", show_default=False)]
