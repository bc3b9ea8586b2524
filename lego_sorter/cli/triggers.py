"""`lego-sorter stop` and `lego-sorter bins-emptied`: the planner's two plain services."""

from lego_sorter.cli.options import Namespace


def stop(namespace: Namespace = "/") -> None:
    """Make a running cell hold still and keep its grip. This is not an emergency stop."""
    _trigger("planner/stop", namespace)


def bins_emptied(namespace: Namespace = "/") -> None:
    """Tell a running cell that its bins are empty, so that it groups afresh."""
    _trigger("planner/bins_emptied", namespace)


def _trigger(service: str, namespace: str) -> None:
    from lego_sorter.ros.client.service_client import ServiceClient

    print(ServiceClient.do(namespace, lambda caller: caller.trigger(service)))
