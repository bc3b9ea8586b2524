"""How our processes use rclpy: the main thread spins, and long work runs in a worker beside it.

The single-threaded executor is the only one that keeps up with 100 Hz topics at a modest cost.
"""

import concurrent.futures
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from threadpoolctl import threadpool_limits

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.files import shipped
from lego_sorter.ros.signals import Interrupted

Value = TypeVar("Value")

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STEADY = Clock(clock_type=ClockType.STEADY_TIME)  # for timers that must run when the cell's stops
POLL = 0.004  # seconds between a waiting worker's checks
# Seconds that a node keeps spinning after a signal, so that a cancel or a result gets through.
LINGER = 0.5
# Seconds. Discovery may have to wait for DDS's next announcement, which comes every three: so long
# is needed to know that something is not there, and a little longer is allowed for what should be.
CENSUS_TIME, DISCOVERY_TIME = 3.5, 6.0
PROFILE_VARIABLE = "FASTDDS_DEFAULT_PROFILES_FILE"
JAZZY_PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"  # later releases warn about this name
PROFILE_VARIABLES = (PROFILE_VARIABLE, JAZZY_PROFILE_VARIABLE)


class CellNode(Node):
    """A node with shutdown hooks, typed parameters, and hand-over to and from worker threads."""

    @property
    def busy(self) -> bool:
        """Whether the process must keep spinning although it has been told to end."""
        return False

    def wind_down(self, why: str) -> None:
        """Called once, when the process is told to end."""

    def close(self) -> None:
        """Called last, however the process ends."""

    def setting(self, name: str, default: Value, description: str) -> Value:
        """A parameter that is read once, as the type of its default: `2` will do for `2.0`."""
        descriptor = ParameterDescriptor(
            description=description, dynamic_typing=True, read_only=True
        )
        value = self.declare_parameter(name, default, descriptor).value
        kind: Any = type(default)
        if kind is not str and type(value) is not kind and (kind, type(value)) != (float, int):
            raise BadInput(f"the parameter {name}: {value!r} should be of type {kind.__name__}")
        return kind(value)

    def now(self) -> float:
        """The time in seconds on the node's clock, which may be simulated."""
        return self.get_clock().now().nanoseconds / 1e9

    def soon(self, call: Callable[..., Value], *arguments: Any) -> concurrent.futures.Future[Value]:
        """From a worker, run a call in the spinning thread; rclpy can lose what others send."""
        outcome: concurrent.futures.Future[Value] = concurrent.futures.Future()
        self.executor.create_task(_settle, outcome, call, *arguments)
        return outcome

    async def in_worker(self, work: Callable[[], Value]) -> Value:
        """From a callback, do long work in a thread while the node goes on spinning."""
        outcome: concurrent.futures.Future[Value] = concurrent.futures.Future()
        finished = Future(executor=self.executor)
        outcome.add_done_callback(lambda _: self.soon(finished.set_result, None))
        threading.Thread(target=_settle, args=(outcome, work), daemon=True).start()
        await finished
        return outcome.result()


def _settle(outcome: concurrent.futures.Future[Any], call: Callable[..., Any], *args: Any) -> None:
    try:
        outcome.set_result(call(*args))
    except BaseException as error:  # a SystemExit too, or whoever waits would wait for ever
        outcome.set_exception(error)


def wait_until(
    ready: Callable[[], Any], seconds: float, interrupt: Callable[[], None] = lambda: None
) -> bool:
    """In a worker, poll `ready` for up to `seconds` of wall time; False on a timeout.

    `interrupt` is called between polls, and may raise to end the wait.
    """
    deadline = time.monotonic() + seconds
    while not ready():
        interrupt()
        if time.monotonic() > deadline:
            return False
        time.sleep(POLL)
    return True


@contextmanager
def running(make: Callable[[], CellNode], arguments: list[str] | None = None) -> Iterator[Any]:
    """Initialise rclpy, yield the node that `make` builds on its own executor, and shut down."""
    if not any(name in os.environ for name in PROFILE_VARIABLES):
        is_jazzy = os.environ.get("ROS_DISTRO") == "jazzy"
        variable = JAZZY_PROFILE_VARIABLE if is_jazzy else PROFILE_VARIABLE
        os.environ[variable] = str(shipped("config/fastdds.xml"))
    threadpool_limits(1)  # idle BLAS threads spin, and take the core that another node needs
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    try:
        node, executor = make(), SingleThreadedExecutor()
        executor.add_node(node)
        try:
            yield node
        finally:
            node.close()
            node.destroy_node()
    finally:
        rclpy.shutdown()


def spin_for(node: CellNode, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        node.executor.spin_once(timeout_sec=0.05)


def run_node(
    make: Callable[[], CellNode], interrupted: Interrupted, arguments: list[str] | None = None
) -> None:
    """Spin a node until a signal comes, then let it finish what it is busy with."""
    if interrupted:
        return
    with running(make, arguments) as node:
        print(f"the {node.get_name()} is ready", flush=True)
        while not interrupted:
            node.executor.spin_once(timeout_sec=0.1)
        node.wind_down(f"the {node.get_name()} got {interrupted.by}")
        while node.busy:
            node.executor.spin_once(timeout_sec=0.05)
        spin_for(node, LINGER)


def run_beside(node: CellNode, work: Callable[[], Value]) -> Value:
    """For a command: do `work` in a worker, and spin until it ends."""
    task = node.executor.create_task(node.in_worker, work)
    while not task.done():
        node.executor.spin_once(timeout_sec=0.1)
    return task.result()
