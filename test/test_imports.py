"""Imports point inward."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "ssl_bnp"
CORE_LIBRARIES = {"numpy", "scipy", "yaml"}
# Each layer outside the core, and the other such layers that it may use.
LAYERS = {
    "diagnosis": set(),
    "io": set(),
    "simulation": {"io"},
    "training": {"io", "simulation"},
    "evaluation": {"io", "simulation"},
    "nodes": {"diagnosis", "io", "simulation", "evaluation", "msg"},
    "cli": {"diagnosis", "io", "simulation", "training", "evaluation", "nodes"},
    "msg": set(),
}
ROS = ("rclpy", "rcl_interfaces", "builtin_interfaces", "tf2_ros", "launch", "ament_index_python")


def imports():
    """(file, its layer, a module that it imports anywhere)."""
    for path in PACKAGE.rglob("*.py"):
        name = path.relative_to(PACKAGE)
        layer = name.parts[0] if name.parts[0] in LAYERS else "core"
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((str(name), layer, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{name} has a relative import"
                yield from ((str(name), layer, [*node.module.split("."), alias.name]) for alias in node.names)


def is_allowed(layer, module):
    top = module[0]
    if top == "ssl_bnp":
        target = "".join(module[1:2])
        return target not in LAYERS or target == layer or target in LAYERS.get(layer, ())
    if top.startswith(ROS) or top.endswith(("_msgs", "_srvs")):
        return layer == "nodes"
    return layer != "core" or top in CORE_LIBRARIES or top in sys.stdlib_module_names


def test_every_import_points_inward():
    found = list(imports())
    assert {layer for _, layer, _ in found} == {"core", *LAYERS} - {"msg"}
    assert [(name, ".".join(module)) for name, layer, module in found if not is_allowed(layer, module)] == []


@pytest.mark.parametrize(
    ("layer", "module"),
    [("core", "ssl_bnp.io.pcm"), ("core", "soundfile"), ("io", "ssl_bnp.cli"), ("cli", "rclpy")],
)
def test_the_rule_refuses_an_import_that_points_outward(layer, module):
    assert not is_allowed(layer, module.split("."))


def test_localizing_loads_no_ros_plotting_or_simulation_library():
    code = (
        "import sys, numpy, ssl_bnp; ssl_bnp.localize(numpy.zeros((16000, 6)), 16000, 'respeaker_usb'); "
        "print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], cwd=PACKAGE.parent, check=True, capture_output=True, text=True
    )
    assert not {"rclpy", "matplotlib", "pyroomacoustics", "torch", "rosbags"} & set(loaded.stdout.split())
