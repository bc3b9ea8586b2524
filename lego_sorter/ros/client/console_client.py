"""The console's calls. Nothing here follows a sort, so the console's end changes nothing in one."""

from typing import Any

from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from lego_sorter.action import Sort
from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.ros.client.owner_client import OwnerClient
from lego_sorter.ros.heartbeats import Census
from lego_sorter.ros.process import not_sent, wait_until
from lego_sorter.srv import GetPicture, GetRunPage

NODES = ("planner", "clusterer", "feature_extractor")


class ConsoleClient(OwnerClient):
    """Its methods block, but for `stop_now`."""

    patience = reply_time = 2.0  # seconds: a person is waiting, and can click again

    def __init__(self, name: str) -> None:
        super().__init__(None, name)
        self._sort = ActionClient(self, Sort, "planner/sort")
        self._census = Census(self)

    def trouble(self) -> str:
        """Which of the cell's nodes is missing or doubled; empty if none is."""
        for name in NODES:
            if (count := self._census.count(name)) != 1:
                return f"{count} {name}s are running" if count else f"the {name} is not running"
        return ""

    def stop_now(self) -> Any:
        """Send the stop with no wait for anything, and return the future of its reply."""
        return self.soon(self._callers["planner/stop"].call_async, Trigger.Request())

    def confirm_stop(self, sent: Any) -> str:
        """The planner's answer to what `stop_now` returned."""
        if error := sent.exception():
            raise Fault(f"{not_sent('the stop', error)}; use the arm's emergency stop")
        reply = sent.result()
        if not wait_until(reply.done, self.reply_time):
            raise Fault("the planner did not confirm the stop; use the arm's emergency stop")
        return str(reply.result().message)

    def begin_sort(self, look_only: bool) -> str:
        if trouble := self.trouble():
            raise Fault(trouble)
        if not self._sort.server_is_ready():
            raise self._absent("planner")
        sent = self.send("the goal", self._sort.send_goal_async, Sort.Goal(look_only=look_only))
        if not wait_until(sent.done, self.reply_time):
            # It must not start when the planner comes back, and nobody expects it.
            self.stop_now()
            self.soon(sent.add_done_callback, lambda _: self.stop_now())
            raise Fault("the planner did not answer, so the goal was withdrawn")
        if not sent.result().accepted:
            raise Fault("a sort is already running")
        return "looking" if look_only else "sorting"

    def set_speed(self, **speeds: float) -> str:
        parameters = [Parameter(name, value=v).to_parameter_msg() for name, v in speeds.items()]
        reply = self.call(SetParameters, "planner/set_parameters", parameters=parameters)
        for result in reply.results:
            if not result.successful:
                raise BadInput(result.reason)
        return "the speed holds from the next motion"

    def picture(self, id: int) -> bytes:
        """An object's JPEG, or with -1 the last look's; empty if there is none."""
        return bytes(self.call(GetPicture, "planner/picture", id=id).jpeg)

    def live_picture(self) -> bytes:
        return bytes(self.call(GetPicture, "planner/picture", live=True).jpeg)

    def run_page(self, id: int) -> str:
        return str(self.call(GetRunPage, "planner/run_page", id=id).html)
