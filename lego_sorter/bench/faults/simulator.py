"""The simulator's node with drivers that fail on cue."""

import json
import time
from pathlib import Path

from lego_sorter.bench.faults.failing_drivers import FailingDrivers
from lego_sorter.ros.sim.simulator import Simulator
from lego_sorter.sim.drivers.driver_set import Drivers
from lego_sorter.sim.physics.world import World


class FailingSimulator(Simulator):
    def make_drivers(self, world: World) -> Drivers:
        log = Path(self.get_parameter("out").value, "commands.jsonl").open("w", buffering=1)  # noqa: SIM115

        def note(event: str) -> None:
            log.write(json.dumps([time.monotonic(), event]) + "\n")

        return FailingDrivers(
            world,
            self.setting("failure", "", "What fails"),
            self.setting("after", 0.0, "Seconds from the first motion"),
            note,
        )


NODE = FailingSimulator
