"""Localize in a simulated room. The truth is published beside the estimates."""

from typing import Any

from launch import LaunchDescription

from ssl_bnp.nodes.launching import Arguments, describe


def actions(arguments: Arguments) -> list[Any]:
    return [arguments.node("simulator"), arguments.node("localization"), *arguments.viewers()]


def generate_launch_description() -> LaunchDescription:
    return describe("simulator", actions)
