"""`lego-sorter status`, `assign` and `add`: see a running cell, and steer it."""

import json
from typing import Annotated, Any

import typer

from lego_sorter.cell.errors import BadInput
from lego_sorter.cli.display import named, print_table, say
from lego_sorter.cli.options import Namespace


def status(
    as_json: Annotated[bool, typer.Option("--json", help="Print it as JSON.")] = False,
    namespace: Namespace = "/",
) -> None:
    """Show a running cell's bins, its table, and the last outcome."""
    from lego_sorter.ros.client.owner_client import OwnerClient

    found = OwnerClient.do(namespace, OwnerClient.status)
    if as_json:
        print(json.dumps(found))
    else:
        _print_status(found)


def assign(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="ID...", help="As `status` lists them.")
    ] = None,
    bin: Annotated[str, typer.Option(metavar="K", help="A bin's number or name.")] = "",
    leave: Annotated[bool, typer.Option("--leave", help="Leave them on the table.")] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Forget every assignment.")] = False,
    namespace: Namespace = "/",
) -> None:
    """Send these objects and their likes to a bin, until that is cleared. Never moves the arm."""
    from lego_sorter.ros.client.owner_client import OwnerClient

    words = " ".join(ids or ()).replace(",", " ").replace("#", " ").split()
    if sum(map(bool, (bin, leave, clear))) != 1 or bool(words) == clear:
        raise BadInput("give ids with either --bin or --leave; or give --clear alone")
    for word in words:
        if not word.isdecimal():
            raise BadInput(f"'{word}' should be an object's id, as `lego-sorter status` lists them")

    def ask(remote: OwnerClient) -> str:
        if clear:
            return remote.clear_assignments()
        index = None if leave else _bin_index(bin, remote.status()["bins"])
        return remote.assign(list(map(int, words)), index)

    say(OwnerClient.do(namespace, ask))


def add(
    scene: Annotated[
        str, typer.Option(metavar="NAME|FILE", help="By default the simulation's own.")
    ] = "",
    seed: Annotated[
        int | None, typer.Option(help="Draws the layout. By default the next one.")
    ] = None,
    namespace: Namespace = "/",
) -> None:
    """Put another batch on a running simulation's table."""
    from lego_sorter.cell.files import yaml_text
    from lego_sorter.ros.client.owner_client import OwnerClient
    from lego_sorter.sim.scenes.scene import load_scene

    if seed is not None and not 0 <= seed < 2**32:
        raise BadInput(f"--seed: {seed} should be 0 to {2**32 - 1}")
    text = yaml_text(load_scene(scene)) if scene else ""
    say(
        OwnerClient.do(
            namespace, lambda remote: remote.add_batch(text, -1 if seed is None else seed)
        )
    )


def _bin_index(given: str, bins: list[dict[str, Any]]) -> int:
    names = [each["name"] for each in bins]
    word = given.strip().casefold()
    if word.isdecimal() and int(word) < len(bins):
        return int(word)
    matches = [index for index, name in enumerate(names) if name and name.casefold() == word]
    if len(matches) != 1:
        listed = ", ".join(named(index, names) for index in range(len(bins)))
        problem = "names several bins" if matches else "is no bin"
        raise BadInput(f"--bin: '{given}' {problem}; the bins are {listed}")
    return matches[0]


def _print_status(status: dict[str, Any]) -> None:
    names = [each["name"] for each in status["bins"]]
    bins = [
        (
            named(index, names),
            f"{each['group']} (assigned)" if each["assigned"] else each["group"],
            each["contents"],
            f"{each['fill']:.0%}",
        )
        for index, each in enumerate(status["bins"])
    ]
    print_table(("Bin", "Takes", "Holds", "Fill"), bins)
    objects = [
        (
            f"#{each['id']}",
            each["name"],
            named(each["bin"], names) if each["bin"] >= 0 else "",
            each["reason"] or {"seen": "", "left": ""}.get(each["state"], each["state"]),
        )
        for each in status["objects"]
    ]
    if objects:
        print_table(("Object", "", "Would go to", "Why it stays"), objects)
    else:
        say("Nothing is known to lie on the table; `lego-sorter sort --look-only` looks.")
    for assignment in status["assignments"]:
        say(f"Assigned: {assignment}.")
    if status["explanation"]:
        say(f"Decided by {status['explanation']}.")
    say("Settings: " + ", ".join(f"{key} {value}" for key, value in status["settings"].items()))
    if status["sorting"]:
        say(f"Sorting, {status['placed']} of {status['total']} placed: {status['message']}")
    elif status["outcome"]:
        say(f"Last outcome: {status['outcome']}: {status['message']}")
    say(f"Ledger: {status['ledger']}")
