"""Turn Ctrl-C into a flag: rclpy's own handler shuts ROS down before a cancel can be sent."""

import signal
from dataclasses import dataclass


@dataclass
class Interrupted:
    by: str = ""

    def __bool__(self) -> bool:
        return bool(self.by)


def catch_signals() -> Interrupted:
    interrupted = Interrupted()

    def note(number: int, _: object) -> None:
        interrupted.by = "Ctrl-C" if number == signal.SIGINT else signal.Signals(number).name

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, note)
    return interrupted
