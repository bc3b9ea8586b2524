import itertools
import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ.pop("ROS_STATIC_PEERS", None)
_domains = itertools.count(os.getpid())


@pytest.fixture(autouse=True)
def own_ros_domain(monkeypatch):
    # Higher ids have ports in Linux's ephemeral range; 0 is where people's own robots are.
    monkeypatch.setenv("ROS_DOMAIN_ID", str(10 + next(_domains) % 90))
