"""`ssl-bnp benchmark`: prints the timings as a Markdown table."""

import argparse
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from ssl_bnp.cli.options import add_setting
from ssl_bnp.errors import InputError
from ssl_bnp.settings import Setting

_SETTINGS = (
    Setting("seconds", 20.0, "the length of each stream", "s", limits=(0.5, 120)),
    Setting("repeats", 7, "runs behind each median", limits=(1, 100)),
    Setting("hours", 0.0, "also stream this much audio, to watch memory and time", "h", limits=(0, 1000)),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for setting in _SETTINGS:
        add_setting(parser, setting)
    parser.add_argument("--nodes", action="store_true", help="also time the nodes; needs the sourced package")
    parser.add_argument(
        "--odas",
        nargs=2,
        type=Path,
        metavar=("ODASLIVE", "CONFIG"),
        help="also time ODAS: its program, and a .cfg file with the settings to use",
    )


def _node_rows(seconds: float) -> Iterator[tuple[str, str]]:
    try:
        from ssl_bnp.nodes.benchmark import measure
    except ImportError as error:
        raise InputError(f"--nodes needs ROS 2 and the built package, both sourced: {error}") from error
    figures = measure(seconds)
    yield "Both nodes, 8 channels at 48 kHz", f"{figures['cpu_percent']:.1f}% of a core"
    yield "From a frame's arrival to its result", f"{figures['latency_p99_ms']:.1f} ms at the 99th percentile"
    yield "Both nodes, 16 channels at 48 kHz", f"{figures['frames_lost']} of {figures['frames_sent']} frames lost"


def run(args: argparse.Namespace) -> None:
    from ssl_bnp.evaluation.benchmark import Benchmark
    from ssl_bnp.evaluation.odas_peer import Odas

    benchmark, odas = Benchmark(args.seconds, args.repeats), args.odas and Odas(*args.odas)
    print("| What | Measured |\n|---|---|")
    for name, figure in chain(
        _node_rows(args.seconds) if args.nodes else (),
        benchmark.streams(odas),
        benchmark.formats(),
        benchmark.clip(),
        benchmark.command(),
        benchmark.endurance(args.hours) if args.hours else (),
    ):
        print(f"| {name} | {figure} |", flush=True)
