"""These tests start the installed nodes as processes, so they need the package built and sourced."""

import os
import secrets
import warnings
from importlib.util import find_spec

import pytest

if missing := [name for name in ("rclpy", "pyroomacoustics") if not find_spec(name)]:
    collect_ignore_glob = ["*"]
    warnings.warn(f"the nodes are not tested without {missing[0]}; `make test` installs it", stacklevel=1)

# Before rclpy starts: the tests' traffic stays on this machine, and away from a robot's domain.
os.environ["ROS_DOMAIN_ID"] = str(30 + secrets.randbelow(50))
# Humble always checks the types of message fields.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
else:
    os.environ |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}


@pytest.fixture
def ros(tmp_path, monkeypatch):
    """A `probe.Probe` in a namespace of its own."""
    from probe import Probe

    from ssl_bnp.nodes.processes import private_node

    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "log"))
    monkeypatch.setenv("ROS_HOME", str(tmp_path / "ros_home"))
    with private_node("test") as node, Probe(node, tmp_path) as probe:
        yield probe
