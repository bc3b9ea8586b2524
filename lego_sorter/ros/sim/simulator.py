"""The simulator node: a PyBullet world behind the interfaces of real drivers."""

import json
import time
from pathlib import Path

from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.report.folders import (
    WriteFailed,
    make_folder,
    new_folder,
    numbered_folders,
    unused,
    write_whole,
)
from lego_sorter.ros.process import CENSUS_TIME, CellNode
from lego_sorter.ros.sim.action_servers import ArmServer, GripperServer
from lego_sorter.ros.sim.exposure_parameters import declare_exposure
from lego_sorter.ros.sim.publishers import SensorPublishers
from lego_sorter.ros.sim.stand_in import serve_stand_in
from lego_sorter.ros.sim.torque_publisher import TorquePublisher
from lego_sorter.sim.drivers.driver_set import Drivers
from lego_sorter.sim.drivers.pacing import Pacing
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sim.scenes.scene import load_scene
from lego_sorter.sim.video import StateRecorder
from lego_sorter.sim.window import Window

PERIOD = 0.01  # wall seconds between reports
TRUTH_PERIOD = 0.1
WINDOW_PERIOD = 1 / 30


class Simulator(CellNode):
    """Steps the physics, serves the drivers' actions and topics, and keeps truth.json current."""

    def __init__(self) -> None:
        super().__init__("simulator")
        began = time.monotonic()
        scene, cell_file = load_scene(self.setting("scene", "paper")), self.setting("cell", "")
        cell = simulated_cell(scene, Path(cell_file).expanduser() if cell_file else None)
        gui, time_scale = self.setting("gui", False), self.setting("time_scale", 0.0)
        if not time_scale >= 0:
            raise BadInput(f"time_scale: {time_scale} should be above 0")
        self._world = World(cell, scene, self.setting("seed", 0))
        self._refuse_beside_a_planner(until=began + CENSUS_TIME)

        self._truth_file, self._truth = _truth_file(self.setting("out", "")), ""
        self.drivers = self.make_drivers(self._world)
        self._pacing = Pacing(self.drivers, time_scale or (1.0 if gui else None))
        recording = self.setting("film", "")
        self._recorder = StateRecorder(self.drivers, Path(recording)) if recording else None
        self._window = Window(self._world) if gui else None
        self._sensors = SensorPublishers(self, self.drivers)
        topic = cell.arm.external_torques
        self._torques = TorquePublisher(self, self.drivers, topic) if topic else None
        ArmServer(self, self.drivers)
        GripperServer(self, self.drivers)
        serve_stand_in(self, self.drivers)
        if cell.camera.exposure:
            declare_exposure(self, cell.camera.exposure, self.drivers.camera.exposure)
        self.create_timer(PERIOD, self._advance)
        self.create_timer(TRUTH_PERIOD, self._write_truth)
        if self._window:
            self.create_timer(WINDOW_PERIOD, self._window.refresh)
        self.create_timer(1.0, self._watch_planners)
        self._write_truth()

    def make_drivers(self, world: World) -> Drivers:
        """A subclass overrides this to inject faults."""
        return Drivers(world)

    def close(self) -> None:
        with self._world:
            self._write_truth()
            if self._recorder:
                self._recorder.close()
            if self._window:
                self._window.close()

    def _planners(self) -> int:
        return self.get_node_names_and_namespaces().count(("planner", self.get_namespace()))

    def _refuse_beside_a_planner(self, until: float) -> None:
        while not self._planners():
            if time.monotonic() > until:
                return
            time.sleep(0.05)
        raise BadInput(
            f"a planner is already running in the namespace {self.get_namespace()}, and may be "
            "driving a real arm; stop it, or use another namespace or ROS_DOMAIN_ID"
        )

    def _watch_planners(self) -> None:
        if self._planners() > 1:
            raise Fault(f"a second planner appeared in the namespace {self.get_namespace()}")

    def _advance(self) -> None:
        if self._pacing.advance(PERIOD):
            self._sensors.publish()
            if self._torques:
                self._torques.publish()

    def _write_truth(self) -> None:
        truth = json.dumps(self._world.truth(), indent=1) + "\n"
        if truth != self._truth:
            try:
                write_whole(self._truth_file, truth)
            except OSError as error:
                raise WriteFailed(self._truth_file, str(error.strerror)) from None
            self._truth = truth


def _truth_file(out: str) -> Path:
    """The path of truth.json. An earlier simulation's moves into the folder of its last sort."""
    file = (make_folder(Path(out).expanduser()) if out else new_folder("sim")) / "truth.json"
    if file.exists():
        home = [file.parent, *numbered_folders(file.parent)][-1]
        file.rename(unused(home / file.name))
    return file


NODE = Simulator
