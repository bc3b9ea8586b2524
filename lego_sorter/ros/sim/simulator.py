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
from lego_sorter.ros.heartbeats import SILENCE, Census
from lego_sorter.ros.process import CENSUS_TIME, CellNode
from lego_sorter.ros.sim.action_servers import ArmServer, GripperServer
from lego_sorter.ros.sim.batches import serve_batches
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
WATCH_PERIOD = 0.5


class Simulator(CellNode):
    """Steps the physics, serves the drivers' actions and topics, and keeps truth.json current."""

    def __init__(self) -> None:
        super().__init__("simulator")
        began = time.monotonic()
        scene = load_scene(self.setting("scene", "paper", "A scene's name or file"))
        cell_file = self.setting("cell", "", "A cell file to simulate in place of the built-in one")
        cell = simulated_cell(scene, Path(cell_file).expanduser() if cell_file else None)
        gui = self.setting("gui", False, "Show PyBullet's window")
        time_scale = self.setting("time_scale", 0.0, "Times real time; 0 is as fast as it can")
        if not time_scale >= 0:
            raise BadInput(f"time_scale: {time_scale} should be above 0")
        self._world = World(cell, scene, self.setting("seed", 0, "Draws the layout and the light"))
        self._census, self._crowded = Census(self), 0
        self._refuse_beside_a_planner(until=began + CENSUS_TIME)

        self._truth_file, self._truth = (
            _truth_file(self.setting("out", "", "The folder of truth.json")),
            "",
        )
        self.drivers = self.make_drivers(self._world)
        self._pacing = Pacing(self.drivers, time_scale or (1.0 if gui else None))
        recording = self.setting("film", "", "A file for the states that a video is drawn from")
        self._recorder = StateRecorder(self.drivers, Path(recording)) if recording else None
        self._window = Window(self._world) if gui else None
        self._sensors = SensorPublishers(self, self.drivers)
        topic = cell.arm.external_torques
        self._torques = TorquePublisher(self, self.drivers, topic) if topic else None
        ArmServer(self, self.drivers)
        GripperServer(self, self.drivers)
        serve_stand_in(self, self.drivers)
        serve_batches(self, self.drivers)
        if cell.camera.exposure:
            declare_exposure(self, cell.camera.exposure, self.drivers.camera.exposure)
        self.create_timer(PERIOD, self._advance)
        self.create_timer(TRUTH_PERIOD, self._write_truth)
        if self._window:
            self.create_timer(WINDOW_PERIOD, self._window.refresh)
        self.create_timer(WATCH_PERIOD, self._watch_planners)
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

    def _refuse_beside_a_planner(self, until: float) -> None:
        while not self._census.count("planner"):
            if time.monotonic() > until:
                return
            time.sleep(0.05)
        raise BadInput(
            f"a planner is already running in the namespace {self.get_namespace()}, and may be "
            "driving a real arm; stop it, or use another namespace or ROS_DOMAIN_ID"
        )

    def _watch_planners(self) -> None:
        """One that was killed a moment ago still counts, so it takes several looks in a row."""
        self._crowded = self._crowded + 1 if self._census.count("planner") > 1 else 0
        if self._crowded * WATCH_PERIOD > 2 * SILENCE:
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
