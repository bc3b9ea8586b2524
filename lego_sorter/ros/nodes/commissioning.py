"""The node behind `check` and `calibrate`. It talks to the drivers itself, and needs no other."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from std_srvs.srv import SetBool, Trigger

from lego_sorter.calibration.hand_eye import Calibration
from lego_sorter.calibration.routine import collect_and_fit
from lego_sorter.calibration.survey_routine import Operator, survey_cell
from lego_sorter.calibration.touch import TablePlane
from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.lens import Frame
from lego_sorter.execution.checks import Check
from lego_sorter.execution.faults import Stopped
from lego_sorter.execution.supervisor import WATCH_PERIOD, Supervisor
from lego_sorter.ros.drivers.camera import CameraClient, Shot
from lego_sorter.ros.drivers.controllers import DriverClients
from lego_sorter.ros.names import (
    BARE_SERVICE,
    BOARD_SERVICE,
    GAUGE_SERVICE,
    OWN_CLOCK,
    Place,
    checked_namespace,
    simulation_environment,
)
from lego_sorter.ros.process import (
    DISCOVERY_TIME,
    STEADY,
    CellNode,
    run_beside,
    running,
    wait_until,
)
from lego_sorter.ros.signals import Interrupted

Value = TypeVar("Value")


def with_drivers(
    cell: Cell,
    place: Place,
    interrupted: Interrupted,
    work: Callable[["CommissioningNode"], Value],
) -> Value:
    arguments = ["--ros-args", "-p", f"use_sim_time:={str(place.use_sim_time).lower()}"]
    if cell.is_simulated:
        os.environ.update(simulation_environment())
        arguments += ["-r", ":=".join(OWN_CLOCK)]
    namespace = checked_namespace(place.namespace)
    with running(lambda: CommissioningNode(cell, namespace, interrupted), arguments) as node:
        return run_beside(node, lambda: work(node))


class CommissioningNode(CellNode):
    def __init__(self, cell: Cell, namespace: str, interrupted: Interrupted) -> None:
        super().__init__(f"lego_sorter_{os.getpid()}", namespace=namespace)
        self._cell, self._interrupted = cell, interrupted
        self._drivers = DriverClients(self, cell)
        self._camera = CameraClient(self, cell, self._drivers.joint_states)
        self._supervisor = Supervisor(cell, self._drivers, defaultdict(float))
        self.create_timer(WATCH_PERIOD, self._watch, clock=STEADY)

    def check_drivers(self) -> list[Check]:
        return self._drivers.check_drivers(self._interrupt) + self._camera.check(self._interrupt)

    def shoot(self) -> Shot:
        return self._camera.shoot(self._interrupt)

    def calibrate(self, tell: Callable[[str], None]) -> Calibration:
        with self._in_command():
            return collect_and_fit(self._cell, self._supervisor, lambda: self.shoot().frame, tell)

    def survey(self, operator: Operator) -> tuple[TablePlane, Frame]:
        with self._in_command():
            return survey_cell(self._cell, self._supervisor, lambda: self.shoot().frame, operator)

    def ask_simulator(self, kind: Any, service: str, request: Any) -> Any:
        client = self.soon(self.create_client, kind, service).result()
        if wait_until(client.service_is_ready, DISCOVERY_TIME, self._interrupt):
            answer = self.send(service, client.call_async, request)
            if wait_until(answer.done, DISCOVERY_TIME, self._interrupt):
                return answer.result()
        raise Fault(f"the simulator does not answer on {service}; restart it")

    @contextmanager
    def _in_command(self) -> Iterator[None]:
        """Be the one program that moves the arm. It can be stopped as the planner can."""
        if ("planner", self.get_namespace()) in self.get_node_names_and_namespaces():
            raise Fault("a planner is running, and could move the arm too; stop it first")
        self.soon(self.create_service, Trigger, "planner/stop", self._on_stop).result()
        self._supervisor.watching = True
        try:
            yield
        except (Stopped, Fault) as cause:
            raise Fault(str(self._supervisor.give_up(cause))) from None
        finally:
            self._supervisor.halt(Fault("the calibration has ended"))

    def _on_stop(self, _: Any, response: Any) -> Any:
        self._supervisor.halt(Stopped("stopped by the stop service"))
        response.success, response.message = True, "stopping"
        return response

    def _watch(self) -> None:
        if self._interrupted:
            self._supervisor.halt(Fault(f"stopped by {self._interrupted.by}"))
        self._supervisor.check()

    def _interrupt(self) -> None:
        self._supervisor.raise_if_halted()


class SimulatedOperator:
    """In a rehearsal the simulator does what the person at the cell would."""

    def __init__(self, node: CommissioningNode, tell: Callable[[str], None]) -> None:
        self._node, self._tell = node, tell

    def tell(self, line: str) -> None:
        self._tell(line)

    def place_board(self, present: bool) -> None:
        self._node.ask_simulator(SetBool, BOARD_SERVICE, SetBool.Request(data=present))

    def finds_table_bare(self, seen: str) -> bool:
        bare = self._node.ask_simulator(Trigger, BARE_SERVICE, Trigger.Request()).success
        self.tell(f"To the camera, {seen}. The simulator says: {'bare' if bare else 'not bare'}.")
        return bool(bare)

    def gauge(self) -> float:
        reading = self._node.ask_simulator(Trigger, GAUGE_SERVICE, Trigger.Request()).message
        return float(reading) / 1000
