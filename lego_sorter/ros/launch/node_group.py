"""A simulation's nodes, as child processes that live and die together."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from typing_extensions import Self

from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.ros.launch.graph import SIMULATOR_READY, NodeSpec, Simulation
from lego_sorter.ros.names import OWN_CLOCK
from lego_sorter.ros.signals import Interrupted

PR_SET_PDEATHSIG = 1
GRACE = 2.0  # seconds for the nodes to end by themselves before they are killed
START_TIME = 60.0  # seconds for the simulator to become ready


class NodeGroup:
    """A context manager that runs nodes as child processes, and ends them all on exit."""

    def __init__(self, namespace: str = "/", environment: dict[str, str] | None = None) -> None:
        self._namespace, self._environment = namespace, environment or {}
        self._logs = tempfile.TemporaryDirectory(prefix="lego_sorter-")
        self._dispensable: set[str] = set()
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()
        self._logs.cleanup()

    def start(self, node: NodeSpec, prefix: Sequence[str] = ()) -> None:
        """Start a node, from the main thread only: a child ends with the thread that started it.

        `prefix` is a command to run it under, such as one that enters a network namespace.
        """
        command = [*prefix, sys.executable, "-m", "lego_sorter.ros.launch.start"]
        command += [f"{node.package}.{node.name}"]
        command += ["--ros-args", "-r", f"__ns:={self._namespace}"]
        command += ["-r", ":=".join(OWN_CLOCK)]
        for key, value in node.parameters.items():
            command += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
        if not node.essential:
            self._dispensable.add(node.name)
        prctl = ctypes.CDLL(None).prctl
        with Path(self._logs.name, node.name).open("wb") as log:
            self.processes[node.name] = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | self._environment,
                start_new_session=True,  # a Ctrl-C comes to us alone, and we end them in order
                preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGTERM),
            )

    def start_simulation(self, simulation: Simulation, prefix: Sequence[str] = ()) -> None:
        self.start(simulation.simulator, prefix)
        self.start_after_simulator(simulation.sorting, Interrupted())

    def start_after_simulator(self, nodes: Sequence[NodeSpec], interrupted: Interrupted) -> None:
        """Wait until the simulator says that it is ready, then start `nodes`."""
        deadline = time.monotonic() + START_TIME
        while SIMULATOR_READY not in self.log("simulator"):
            self.raise_if_dead()
            if interrupted:
                raise Fault(f"stopped by {interrupted.by}")
            if time.monotonic() > deadline:
                raise Fault(f"the simulator did not start within {START_TIME:.0f} s")
            time.sleep(0.02)
        for node in nodes:
            self.start(node)

    def log(self, name: str) -> str:
        """All that a node has printed so far."""
        return Path(self._logs.name, name).read_text(errors="replace")

    def raise_if_dead(self) -> None:
        """If a node has exited, raise Fault or BadInput with the reason that it gave."""
        for name, process in self.processes.items():
            if (status := process.poll()) is None or name in self._dispensable:
                continue
            if status < 0:
                raise Fault(f"the {name} was killed by {signal.Signals(-status).name}")
            if status == 0:
                raise Fault(f"the {name} was told to end")
            lines = self.log(name).splitlines()
            said = [line for line in lines if line.startswith(f"{name}: ")] or lines or [""]
            why = f"the {name} ended: {said[-1].removeprefix(f'{name}: ')}"
            raise BadInput(why) if status == 2 else Fault(why)

    def end(self) -> None:
        """Terminate every node, and kill those that outlast GRACE."""
        for process in self.processes.values():
            process.terminate()
        deadline = time.monotonic() + GRACE
        for process in self.processes.values():
            try:
                process.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
