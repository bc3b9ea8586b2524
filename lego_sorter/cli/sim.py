"""`lego-sorter sim`: start the simulator and the three nodes, and sort."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.cli.display import progress, say
from lego_sorter.cli.options import Namespace
from lego_sorter.cli.sort import conclude, follow
from lego_sorter.ros.signals import Interrupted, catch_signals

if TYPE_CHECKING:
    from lego_sorter.ros.client.cell_client import SortResult
    from lego_sorter.ros.launch.graph import Simulation
    from lego_sorter.ros.launch.node_group import NodeGroup

TIME_SCALES = (0.05, 1000)


def sim(
    scene: Annotated[
        str, typer.Option(metavar="NAME|FILE", help="Such as paper, heap, box or workshop.")
    ] = "paper",
    seed: Annotated[int, typer.Option(help="Draws the layout and the light.")] = 0,
    out: Annotated[
        Path | None, typer.Option(help="Where runs are written; by default a new folder in runs/.")
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Do not sort: wait for goals.")] = False,
    console: Annotated[
        bool, typer.Option("--console", help="Serve the console, and wait for its goals.")
    ] = False,
    drivers_only: Annotated[
        bool, typer.Option("--drivers-only", help="Start the simulator alone, as a cell to set up.")
    ] = False,
    time_scale: Annotated[
        float | None, typer.Option(help="1 is real time. By default as fast as it can.")
    ] = None,
    gui: Annotated[bool, typer.Option("--gui", help="Show PyBullet's window.")] = False,
    video: Annotated[Path | None, typer.Option(help="Write an .mp4 or a .gif of the run.")] = None,
    cell: Annotated[Path | None, typer.Option(help="Simulate this cell file's cell.")] = None,
    namespace: Namespace = "/",
) -> None:
    """Sort a simulated table, with four ROS 2 nodes."""
    interrupted = catch_signals()
    from lego_sorter.report.video import check_video_file
    from lego_sorter.ros import names
    from lego_sorter.ros.launch import graph
    from lego_sorter.ros.launch.node_group import NodeGroup

    if time_scale is not None and not TIME_SCALES[0] <= time_scale <= TIME_SCALES[1]:
        raise BadInput("--time-scale: {:g} should be {} to {}".format(time_scale, *TIME_SCALES))
    if video:
        check_video_file(video)
    namespace = names.checked_namespace(namespace)
    os.environ.update(names.simulation_environment())
    with tempfile.NamedTemporaryFile(prefix="lego_sorter-film-") as film:
        simulation = graph.simulation(
            scene,
            seed,
            out,
            cell,
            gui=gui,
            time_scale=time_scale or (1.0 if console else 0.0),
            film=film.name if video else "",
        )
        sorting = [] if drivers_only else simulation.sorting
        simulation = replace(simulation, sorting=[*sorting, graph.CONSOLE] if console else sorting)
        wait = wait or drivers_only or console
        listed = ", ".join(node.name for node in (simulation.simulator, *simulation.sorting))
        say(f"Starting {listed} (scene {scene}, seed {seed})")
        with NodeGroup(namespace) as nodes:
            result = _run(simulation, nodes, namespace, interrupted, wait)
        if video and (wait or not interrupted):
            _write_video(video, Path(film.name), scene, seed, cell)
    if result:
        conclude(result)
    else:
        say(f"Stopped by {interrupted.by}. Runs: {simulation.out}")


def _run(
    simulation: "Simulation",
    nodes: "NodeGroup",
    namespace: str,
    interrupted: Interrupted,
    wait: bool,
) -> "SortResult | None":
    nodes.start(simulation.simulator)
    # These take a second or two, which the simulator spends listening for a planner anyway.
    from lego_sorter.ros.client.cell_client import CellClient
    from lego_sorter.ros.names import export_line
    from lego_sorter.ros.process import wait_until
    from lego_sorter.task.run import Goal

    def operate(remote: CellClient) -> "SortResult | None":
        remote.await_simulation(simulation.action, lambda: interrupted, nodes.raise_if_dead)
        if interrupted:
            raise Fault(f"stopped by {interrupted.by}")
        return None if wait else follow(remote, Goal(), lambda: interrupted, nodes.raise_if_dead)

    nodes.start_after_simulator(simulation.sorting, interrupted)
    if "console" in nodes.processes:
        _print_console_address(nodes, interrupted)
    if "planner" not in nodes.processes:
        file = simulation.cell_file
        say(f"Ready. For `check`, `calibrate` and cell.launch.py, its cell file is {file}")
    elif result := CellClient.do(namespace, operate):
        by_us = result.outcome == "stopped" and interrupted
        return replace(result, message=f"by {interrupted.by}") if by_us else result
    else:
        say("Ready for `lego-sorter sort`, `status` and the rest. Ctrl-C ends the simulation.")
        say("If a real cell shares your network, keep those commands to this host:")
        say(f"  {export_line()}")
    wait_until(lambda: interrupted, float("inf"), nodes.raise_if_dead)
    return None


def _print_console_address(nodes: "NodeGroup", interrupted: Interrupted) -> None:
    from lego_sorter.ros.launch.node_group import START_TIME
    from lego_sorter.ros.process import wait_until

    def lines() -> list[str]:
        return [
            each
            for each in nodes.log("console").splitlines()
            if each.startswith(("The console", "console: "))
        ]

    wait_until(lambda: lines() or interrupted, START_TIME, nodes.raise_if_dead)
    say(next(iter(lines()), "The console did not start; try `lego-sorter console`."))


def _write_video(video: Path, film: Path, scene_name: str, seed: int, cell: Path | None) -> None:
    from lego_sorter.report.video import write_video
    from lego_sorter.sim.physics.world import World
    from lego_sorter.sim.scenes.cell import simulated_cell
    from lego_sorter.sim.scenes.scene import load_scene
    from lego_sorter.sim.video import VideoRenderer

    interrupted, scene = catch_signals(), load_scene(scene_name)
    say(f"Drawing {video}")
    with World(simulated_cell(scene, cell), scene, seed) as world, progress("frames") as show:
        screening = VideoRenderer(world, film)

        def on_frame(done: int, total: int) -> None:
            show(done, total)
            if interrupted:
                raise Fault(f"stopped by {interrupted.by}; no video was written")

        write_video(video, screening.draw, screening.seconds, on_frame)
