"""One sort, in-process or over ROS, scored by what the physics says."""

import json
import os
import tempfile
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from scipy.optimize import linear_sum_assignment

from lego_sorter.cell.files import yaml_text
from lego_sorter.execution.faults import UnexpectedContact
from lego_sorter.report.record import report_of
from lego_sorter.ros.client.cell_client import CellClient
from lego_sorter.ros.launch import graph
from lego_sorter.ros.launch.node_group import NodeGroup
from lego_sorter.sim.drivers.driver_set import Drivers
from lego_sorter.sim.local_cell import LocalCell
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sim.scenes.scene import Scene
from lego_sorter.task.endings import CutShort
from lego_sorter.task.run import Goal, Journal

Value = TypeVar("Value")
OnTrial = Callable[[], None]


@dataclass(frozen=True)
class Trial:
    report: dict[str, Any]
    truth: list[dict[str, Any]]
    crash: str = ""  # a broken limit, a collision, a touch of the table, or a stop by the guard

    @property
    def outcome(self) -> str:
        return self.report["outcome"]

    @property
    def in_bins(self) -> int:
        return sum(piece["bin"] is not None for piece in self.truth)

    @property
    def claimed(self) -> int:
        return sum(each["state"] == "placed" for each in self.report["objects"])

    @property
    def right(self) -> int:
        """Pieces in their class's bin, when each class has the bin that suits it best."""
        counts = Counter(
            (p["size"], p["colour"], p["bin"]) for p in self.truth if p["bin"] is not None
        )
        classes, bins = sorted({key[:2] for key in counts}), sorted({key[2] for key in counts})
        table = np.array([[counts[(*kind, index)] for index in bins] for kind in classes], ndmin=2)
        return int(table[linear_sum_assignment(table, maximize=True)].sum())

    @property
    def mixed_bins(self) -> int:
        found = {(p["bin"], p["size"], p["colour"]) for p in self.truth if p["bin"] is not None}
        return sum(classes > 1 for classes in Counter(key[0] for key in found).values())

    @property
    def perfect(self) -> bool:
        return self.outcome == "done" and self.right == len(self.truth)

    def events(self, kind: str) -> int:
        return sum(event["kind"] == kind for event in self.report["events"])


def sort_in_process(scene: Scene, seed: int) -> Trial:
    with World(simulated_cell(scene), scene, seed) as world:
        return sort_in(LocalCell(Drivers(world)))


def sort_in(cell: LocalCell, goal: Goal | None = None, journal: Journal | None = None) -> Trial:
    touches_before = len(cell.world.touches)
    run = cell.sort(goal, journal)
    crash = str(cell.crash or "")
    if isinstance(run.ending, CutShort) and isinstance(run.ending.cause, UnexpectedContact):
        crash = crash or str(run.ending)
    if len(cell.world.touches) > touches_before:
        crash = crash or "a fingertip touched the table"
    return Trial(report_of(run), cell.world.truth(), crash)


def in_parallel(
    work: Callable[..., Value], cases: Iterable[Sequence[Any]], on_trial: OnTrial
) -> list[Value]:
    results = []
    for result in Parallel(-1, return_as="generator")(delayed(work)(*case) for case in cases):
        results.append(result)
        on_trial()
    return results


@dataclass(frozen=True)
class RosSimulation:
    nodes: NodeGroup
    namespace: str
    action: str
    out: Path
    specs: dict[str, graph.NodeSpec]  # by name, to start one again

    def operate(self, work: Callable[[CellClient], Value]) -> Value:
        def once_up(remote: CellClient) -> Value:
            remote.await_simulation(self.action, lambda: False, self.nodes.raise_if_dead)
            return work(remote)

        return CellClient.do(self.namespace, once_up)

    def truth(self) -> list[dict[str, Any]]:
        return json.loads((self.out / "truth.json").read_bytes())


@contextmanager
def simulation_over_ros(
    scene: Scene, seed: int, package: str = "", **simulator: Any
) -> Iterator[RosSimulation]:
    """Four nodes on this host alone, in a namespace of their own. `package` has the simulator."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    with tempfile.TemporaryDirectory(prefix="bench_") as folder:
        out, namespace = Path(folder), f"/bench_{uuid.uuid4().hex}"
        (out / "scene.yaml").write_text(yaml_text(scene))
        simulation = graph.simulation(str(out / "scene.yaml"), seed, out, **simulator)
        simulation = replace(simulation, simulator=replace(simulation.simulator, package=package))
        with NodeGroup(namespace) as nodes:
            nodes.start_simulation(simulation)
            yield RosSimulation(
                nodes,
                namespace,
                simulation.action,
                out,
                {each.name: each for each in simulation.sorting},
            )


def sort_over_ros(scene: Scene, seed: int, time_scale: float = 0.0) -> Trial:
    with simulation_over_ros(scene, seed, time_scale=time_scale) as cell:
        result = cell.operate(
            lambda remote: remote.sort(
                Goal(), lambda *_: None, lambda: False, cell.nodes.raise_if_dead
            )
        )
        cell.nodes.end()
        return Trial(result.report, cell.truth())
