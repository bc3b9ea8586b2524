import itertools
import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ.pop("ROS_STATIC_PEERS", None)
# A worker has a core to itself at best, and threads that wait for another only spin.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
    os.environ[name] = "1"
_worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
_domains = itertools.count(os.getppid())


@pytest.fixture(autouse=True)
def own_ros_domain(monkeypatch):
    # Higher ids have ports in Linux's ephemeral range; 0 is where people's own robots are.
    monkeypatch.setenv("ROS_DOMAIN_ID", str(10 + 22 * (_worker % 4) + next(_domains) % 22))


@pytest.fixture(autouse=True)
def own_ros_home(monkeypatch, tmp_path_factory):
    """For the ledgers and the console's secret."""
    monkeypatch.setenv("ROS_HOME", str(tmp_path_factory.mktemp("ros_home")))
