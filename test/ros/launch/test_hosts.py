"""Two cells, each spread over three hosts, on a network that the test makes."""

import os
import shutil
import subprocess
from contextlib import ExitStack
from dataclasses import replace

import pytest
from cells import bricks, each_class_has_its_own_bin, lego_sorter, read_json

from lego_sorter.cell.files import yaml_text
from lego_sorter.ros.launch import graph
from lego_sorter.ros.launch.node_group import NodeGroup
from lego_sorter.ros.process import wait_until

HOSTS = ("feature_extractor", "clusterer", "planner")
# A host of its own has its own shared memory and identity too, or DDS would bypass the network.
SEPARATE = 'mount --bind "$0/shm" /dev/shm && mount --bind "$0/id" /etc/machine-id; exec "$@"'


def ip(command):
    return subprocess.run(
        ["ip", *command.split()], check=True, capture_output=True, text=True
    ).stdout


@pytest.fixture
def hosts(tmp_path):
    """For each host, the words that run a command on it."""
    switch = f"sorter{os.getpid()}"
    if (
        not shutil.which("ip")
        or subprocess.run(["ip", "netns", "add", switch], capture_output=True).returncode
    ):
        pytest.skip("making network namespaces needs iproute2 and root")
    with ExitStack() as undo:
        undo.callback(ip, f"netns delete {switch}")
        ip(f"-n {switch} link add hub up type bridge mcast_snooping 0")
        entries = {}
        for number, host in enumerate(HOSTS, 1):
            space, home = f"{switch}-{number}", tmp_path / host
            ip(f"netns add {space}")
            undo.callback(ip, f"netns delete {space}")
            ip(f"-n {switch} link add port{number} master hub up type veth peer eth0 netns {space}")
            for setting in (
                "link set lo up",
                "link set eth0 up",
                f"address add 192.0.2.{number}/24 dev eth0",
                "route add default dev eth0",
            ):
                ip(f"-n {space} {setting}")
            (home / "shm").mkdir(parents=True)
            (home / "id").write_text(f"{number:032}\n")
            on_its_network = ["env", "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET"]
            entries[host] = [
                "ip",
                "netns",
                "exec",
                space,
                "sh",
                "-c",
                SEPARATE,
                home,
                *on_its_network,
            ]
        yield entries


def test_one_cell_sorts_across_hosts_while_the_other_stands_still(tmp_path, hosts):
    (tmp_path / "scene.yaml").write_text(yaml_text(bricks("2x4 green", "2x2 red", bins=2)))
    with NodeGroup("/left") as left, NodeGroup("/right") as right:
        for name, nodes in (("left", left), ("right", right)):
            simulation = graph.simulation(str(tmp_path / "scene.yaml"), 0, tmp_path / name)
            alone = replace(simulation, sorting=[])
            nodes.start_simulation(alone, hosts["feature_extractor"])
            for node in simulation.sorting:
                nodes.start(node, hosts[node.name])
        assert wait_until(lambda: all(" is ready" in left.log(name) for name in HOSTS), 90)
        result = lego_sorter("sort", "--namespace", "left", prefix=hosts["clusterer"])
        assert result.returncode == 0, result.stdout + result.stderr
        right.raise_if_dead()
    assert each_class_has_its_own_bin(read_json(tmp_path / "left" / "truth.json"))
    assert all(piece["bin"] is None for piece in read_json(tmp_path / "right" / "truth.json"))
    counter = ["cat", "/sys/class/net/eth0/statistics/rx_bytes"]
    frame_bytes = 1280 * 720 * 3
    assert int(subprocess.check_output([*hosts["planner"], *counter])) > 2 * frame_bytes
