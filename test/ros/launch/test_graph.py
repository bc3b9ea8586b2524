"""The promised names, over four real processes."""

import threading

import pytest
from cells import bins_by_class, lego_sorter
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import Image
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from lego_sorter.bench.trials import simulation_over_ros
from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.msg import Clusters, Objects
from lego_sorter.ros.process import LATCHED, wait_until
from lego_sorter.sim.scenes.scene import load_scene
from lego_sorter.task.run import Goal


def heard(remote, kind, topic, profile=LATCHED, enough=len):
    messages = []
    listening = remote.soon(remote.create_subscription, kind, topic, messages.append, profile)
    assert wait_until(lambda: enough(messages), 30)
    remote.soon(remote.destroy_subscription, listening.result())
    return messages


def sort(remote, goal=None, at_first_pick=lambda: None, cancel=lambda: False):
    """`at_first_pick` runs while the arm is on its way."""
    picking, done = threading.Event(), []

    def on_feedback(feedback):
        if feedback.kind == "pick":
            picking.set()

    def interrupt():
        if picking.is_set() and not done:
            done.append(at_first_pick())

    return remote.sort(goal or Goal(), on_feedback, lambda: done and cancel(), interrupt)


def test_ros2_1609_goal_after_goal_with_reclusters_before_during_and_after():
    def converse(remote):
        assert "stored" in remote.recluster(by="colour")[0]
        with pytest.raises(BadInput, match="1 to 3"):
            remote.recluster(n_clusters=4)

        assert sort(remote, Goal(look_only=True)).outcome == "looked"
        assert len(heard(remote, Objects, "objects")[0].objects) == 9
        assert heard(remote, Image, "annotated_image")[0].width == 1280
        assert len(heard(remote, Clusters, "clusters")[0].groups) == 2
        shown_for_rviz(remote)
        assert all(piece["bin"] is None for piece in cell.truth())

        def refuse_a_second_goal_then_recluster_and_stop():
            with pytest.raises(Fault, match="already running"):
                sort(remote)
            with pytest.raises(Fault, match="a sort is running"):
                remote.trigger("planner/bins_emptied")
            assert len(remote.recluster(by="both")[1].groups) == 3
            remote.trigger("planner/stop")

        stopped = sort(remote, at_first_pick=refuse_a_second_goal_then_recluster_and_stop)
        assert (stopped.outcome, stopped.report["outcome"]) == ("stopped", "stopped")
        assert sort(remote, cancel=lambda: True).message == "the goal was cancelled"
        assert sort(remote, Goal(hover=True, picks=1)).outcome == "looked"
        assert sort(remote).outcome == "done"

        message, clusters = remote.recluster(n_clusters=2)
        assert (len(clusters.bins), len(clusters.groups)) == (9, 2)
        assert "placed objects now in another group's bin" in message
        clusters = remote.recluster(by="kind")[1]
        assert (clusters.features[0], len(clusters.bins)) == ("appearance", 9)
        remote.trigger("planner/bins_emptied")
        assert heard(remote, Clusters, "clusters", enough=lambda all: all and not all[-1].bins)

    # Slow enough that the sort is still running when the test has had its say.
    with simulation_over_ros(load_scene("paper"), 0, time_scale=2.0) as cell:
        cell.operate(converse)
        second = lego_sorter("sim", "--namespace", cell.namespace, "--out", cell.out / "second")
        assert (second.returncode, "a planner is already running" in second.stderr) == (2, True)
        assert None not in set().union(*bins_by_class(cell.truth()).values())
        assert sorted(path.name for path in cell.out.glob("0*")) == [f"00{n}" for n in range(1, 6)]


def shown_for_rviz(remote):
    markers = heard(remote, MarkerArray, "markers")[-1].markers
    objects = [marker for marker in markers if marker.ns == "objects"]
    assert (len(objects), len({str(marker.color) for marker in objects})) == (9, 2)
    assert {"table", "bins"} <= {marker.ns for marker in markers}
    assert len(heard(remote, DiagnosticArray, "diagnostics", 1)[0].status) == 3

    def frames(messages):
        return {each.child_frame_id for message in messages for each in message.transforms}

    wanted = {"sim/base_link_sorter_camera", "sim/base_link_left_finger"}
    placed = frames(heard(remote, TFMessage, "/tf", 10, lambda all: wanted <= frames(all)))
    description = heard(remote, String, "sim/robot_description")[0].data
    assert all(f'"{frame}"' in description for frame in placed if "camera" not in frame)
