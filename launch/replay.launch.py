"""Play a bag through the localization node, without losing a frame, and end when the bag does."""

from contextlib import suppress
from typing import Any

from launch import LaunchDescription

from ssl_bnp.errors import InputError
from ssl_bnp.io.bag_poses import BagPoses
from ssl_bnp.io.bags import AudioBag
from ssl_bnp.nodes.launching import Arguments, describe


def recorded_frame(arguments: Arguments) -> dict[str, str]:
    """The fixed frame that `ssl-bnp locate` would take, if any. The replay node reports a bag's faults."""
    if arguments["bag"] and arguments["play_tf"].lower() != "false":
        with suppress(InputError), AudioBag(arguments["bag"], arguments["topic"] or None) as bag:
            if fixed_frame := BagPoses(bag).fixed_frame:
                return {"fixed_frame": fixed_frame}
    return {}


def actions(arguments: Arguments) -> list[Any]:
    frame = recorded_frame(arguments)
    localization = arguments.node("localization", max_delay=0.0, **frame)
    return [arguments.node("replay", **frame), localization, *arguments.viewers(**frame)]


def generate_launch_description() -> LaunchDescription:
    return describe("replay", actions)
