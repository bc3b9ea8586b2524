"""How our processes use rclpy: the main thread spins, and long work runs in a worker beside it.

The single-threaded executor is the only one that keeps up with 100 Hz topics at a modest cost.
"""

import concurrent.futures
import os
import threading
import time
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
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

from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.cell.shipped import shipped
from lego_sorter.ros.names import distribution
from lego_sorter.ros.signals import Interrupted

Value = TypeVar("Value")

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATCHED_FROM_MANY = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STEADY = Clock(clock_type=ClockType.STEADY_TIME)  # for timers that must run when the cell's stops
RESPONSE_TRIES = 30  # each waits 0.1 s for the caller
POLL = 0.004  # seconds between a waiting worker's checks
# Seconds that a node keeps spinning after a signal, so that a cancel or a result gets through.
LINGER = 0.5
# Seconds. Discovery may have to wait for DDS's next announcement, which comes every three: so long
# is needed to know that something is not there, and a little longer is allowed for what should be.
CENSUS_TIME, DISCOVERY_TIME = 3.5, 6.0
# Kilted renamed the second to the first, and warns about the old name.
PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")


class CellNode(Node):
    """A node with shutdown hooks, typed parameters, and hand-over to and from worker threads."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self._handed_over: deque[Callable[[], None]] = deque()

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

    def create_service(self, *arguments: Any, **options: Any) -> Any:
        """A service whose responses are sent again if the caller is yet to be discovered."""
        service = super().create_service(*arguments, **options)
        service.send_response = partial(self._respond, service.send_response, RESPONSE_TRIES)
        return service

    def _respond(self, send: Callable[..., None], tries: int, *response: Any) -> None:
        with warnings.catch_warnings(record=True) as failures:  # rclpy only warns of one
            warnings.filterwarnings("always", "failed to send response")
            send(*response)
        if failed := [each for each in failures if "failed to send" in str(each.message)]:
            if tries > 1:
                self.soon(self._respond, send, tries - 1, *response)
            else:
                self.get_logger().error(str(failed[0].message))

    def now(self) -> float:
        """The time in seconds on the node's clock, which may be simulated."""
        return self.get_clock().now().nanoseconds / 1e9

    def soon(self, call: Callable[..., Value], *arguments: Any) -> concurrent.futures.Future[Value]:
        """From a worker, run a call in the spinning thread; rclpy can lose what others send."""
        outcome: concurrent.futures.Future[Value] = concurrent.futures.Future()
        # Through a queue, since Humble's executor runs the latest task first.
        self._handed_over.append(partial(_settle, outcome, call, *arguments))
        self.executor.create_task(lambda: self._handed_over.popleft()())
        return outcome

    def send(self, what: str, call: Callable[..., Future], *arguments: Any) -> Future:
        """From a worker, send a request or a goal. Returns the future of its answer."""
        try:
            return self.soon(call, *arguments).result()
        except Exception as error:
            raise Fault(not_sent(what, error)) from None

    def unexpected(self, error: Exception) -> str:
        """Log the error that is being handled, and return the words for whoever asked."""
        self.get_logger().error(traceback.format_exc())
        return f"an error in the {self.get_name()}: {error!r}"

    async def in_worker(self, work: Callable[[], Value]) -> Value:
        """From a callback, do long work in a thread while the node goes on spinning."""
        outcome: concurrent.futures.Future[Value] = concurrent.futures.Future()
        finished = Future(executor=self.executor)
        outcome.add_done_callback(lambda _: self.soon(finished.set_result, None))
        threading.Thread(target=_settle, args=(outcome, work), daemon=True).start()
        await finished
        return outcome.result()


def not_sent(what: str, error: Exception) -> str:
    return f"{what} could not be sent: {str(error).partition(chr(10))[0] or repr(error)}"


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


def _dds_profile() -> Path:
    """Humble keeps to one host by adding its own transports, so ours must not reach further."""
    local = os.environ.get("ROS_LOCALHOST_ONLY") == "1"
    return shipped("config/fastdds-local.xml" if local else "config/fastdds.xml")


@contextmanager
def running(make: Callable[[], CellNode], arguments: list[str] | None = None) -> Iterator[Any]:
    """Initialise rclpy, yield the node that `make` builds on its own executor, and shut down."""
    if not any(name in os.environ for name in PROFILE_VARIABLES):
        new, old = PROFILE_VARIABLES
        os.environ[old if distribution() in ("humble", "jazzy") else new] = str(_dds_profile())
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
        node.executor.spin_once(timeout_sec=0.02)
    return task.result()
