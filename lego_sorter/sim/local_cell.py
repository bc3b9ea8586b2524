"""The task's ports, served in-process by the simulator and the library: a cell without ROS."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.lens import Frame
from lego_sorter.execution import tolerances
from lego_sorter.execution.checks import Check, checked
from lego_sorter.execution.joint_states import JointStates
from lego_sorter.execution.ports import Observation, Request
from lego_sorter.execution.torques import Torques
from lego_sorter.motion.trajectory import Trajectory
from lego_sorter.sim.drivers.arm_controller import ArmGoal, Ending
from lego_sorter.sim.drivers.driver_set import Drivers
from lego_sorter.sim.rendering.shooting import shoot
from lego_sorter.sim.survey import empty_table_of
from lego_sorter.sorting.bin_assignment import BinAssigner
from lego_sorter.sorting.groups import Grouping, GroupingRequest
from lego_sorter.state.track import Track
from lego_sorter.task.events import Event
from lego_sorter.task.perception import camera_pose, measure
from lego_sorter.task.preflight import view_of_work_area
from lego_sorter.task.run import Goal, Journal, Run
from lego_sorter.task.sort_task import SortTask
from lego_sorter.task.sorter import Sorter


class NoJournal:
    def looked(
        self, observation: Observation, objects: list[Track], joints: Array, opening: float
    ) -> None:
        pass

    def grouped(self, question: GroupingRequest, grouping: Grouping) -> None:
        pass

    def happened(self, event: Event, run: Run) -> None:
        pass


class LocalCell:
    """Computing takes no time here: the clock runs only while the task waits."""

    def __init__(self, drivers: Drivers, cell: Cell | None = None) -> None:
        """`cell` is what the task believes, if that is not the truth."""
        self.drivers, self.world, self.cell = drivers, drivers.world, cell or drivers.world.cell
        self.assigner = BinAssigner(self.cell.grouping, self.cell.bin_names)
        self.joint_states = JointStates()
        self.torques = Torques()
        self.sorter = Sorter(self.cell, self)
        self.crash: Fault | None = None  # the broken limit or collision that ended the simulation
        self.task: SortTask | None = None
        self.dead_time = 0.0  # wall seconds for which the simulated clock has stood still
        self.idle()

    @cached_property
    def empty(self) -> Frame | None:
        """The survey's picture of the bare table, taken when it is first needed."""
        return empty_table_of(self.world, self.cell)

    def sort(self, goal: Goal | None = None, journal: Journal | None = None) -> Run:
        self.task = SortTask(self.sorter, goal or Goal(), journal or NoJournal())
        return self.task.run()

    def now(self) -> float:
        return self.world.time

    def steady(self) -> float:
        return self.world.time + self.dead_time

    def rival_publisher(self) -> str:
        return ""

    def idle(self) -> None:
        if self.crash:
            self.dead_time += 0.01
            return
        try:
            self.drivers.tick()
        except Fault as fault:
            self.crash = fault
            raise
        for report in self.drivers.joint_reports():
            positions = (position for position, _ in report.joints.values())
            self.joint_states.add(report.joints, positions, report.stamp, self.steady())
        if (torques := self.drivers.torque_report()) is not None:
            self.torques.add(torques, self.steady())

    def check_drivers(self, interrupt: Callable[[], None]) -> list[Check]:
        view = partial(view_of_work_area, self.cell, self.drivers.camera.lens)
        return [checked("camera view", view)]

    def move_arm(self, trajectory: Trajectory) -> Request[None]:
        arm, names = self.drivers.arm, self.cell.arm.joints
        request: Request[None] = Request(cancel=lambda: arm.end("cancelled"))

        def on_end(ending: Ending) -> None:
            request.finish(None, "" if ending == "succeeded" else f"the arm's driver: {ending}")

        goal = ArmGoal(
            names,
            trajectory.times.tolist(),
            trajectory.positions.tolist(),
            trajectory.velocities.tolist(),
            accelerations=[[]],
            path_tolerance=dict(zip(names, tolerances.on_path(trajectory), strict=True)),
            goal_tolerance=dict.fromkeys(names, tolerances.AT_GOAL),
            goal_time=tolerances.GOAL_TIME,
            on_end=on_end,
        )
        if why := arm.rejection(goal):
            request.fail(f"the arm's driver rejected a trajectory: {why}")
        else:
            request.accepted = True
            arm.start(goal)
        return request

    def move_jaws(self, width: float, gripping: bool) -> Request[None]:
        gripper = self.drivers.gripper
        request: Request[None] = Request(cancel=gripper.cancel)
        if why := gripper.rejection():
            request.fail(f"the gripper's driver rejected a goal: {why}")
        else:
            request.accepted = True
            gripper.start(
                *self.cell.gripper.command(width, gripping),
                lambda how: request.finish(None, how if how == "cancelled" else ""),
            )
        return request

    def look(self, side: Frame | None = None) -> Request[Observation]:
        return self.measured(self._shoot(), side)

    def snapshot(self) -> Request[Frame]:
        joints = self.joint_states.read(self.cell.arm.joints).positions
        request: Request[Frame] = Request()
        frame = self._shoot()
        request.finish(replace(frame, base_from_camera=camera_pose(self.cell, joints)))
        return request

    def _shoot(self) -> Frame:
        return shoot(self.drivers.camera, self.cell, lambda: self.drivers.expose()[1])

    def measured(self, frame: Frame, side: Frame | None = None) -> Request[Observation]:
        joints = self.joint_states.read(self.cell.arm.joints).positions
        frame = replace(frame, base_from_camera=camera_pose(self.cell, joints))
        request: Request[Observation] = Request()
        try:
            view = measure(self.cell, frame, joints, self.world.robot.jaw_width(), self.empty, side)
            request.finish(Observation(frame, view, side))
        except Fault as fault:
            request.finish(Observation(frame, None), str(fault))
        return request

    def group(self, question: GroupingRequest) -> Request[Grouping | None]:
        request: Request[Grouping | None] = Request()
        try:
            request.finish(self.assigner.group(question))
        except BadInput as error:
            request.fail(str(error))
        return request
