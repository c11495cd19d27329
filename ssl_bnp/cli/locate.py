"""`ssl-bnp locate`: who spoke from where and when in a recording."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, nullcontext
from typing import Any

from tqdm import tqdm

from ssl_bnp.cli import options, reports, sources
from ssl_bnp.cli.locate_outputs import Outputs, add_output_options, check_outputs
from ssl_bnp.cli.recordings import Recording, Step, open_recording, warn_past_bar
from ssl_bnp.cli.seats import Seats
from ssl_bnp.cli.totals import Totals, TurnOrder
from ssl_bnp.cli.wiring_notes import WiringNotes
from ssl_bnp.errors import InputError
from ssl_bnp.results import Turn
from ssl_bnp.settings import HOLD_TIME

_LONG = 30.0  # s of audio that get a progress bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="a WAV, FLAC or OGG file, one file for each microphone, a bag, or - for standard input",
    )
    options.add_array_options(parser, required=True)
    sources.add_recording_options(parser)
    parser.add_argument(
        "--fixed-frame",
        metavar="FRAME",
        help="the frame of a bag's TF in which talkers stay put; '' ignores TF (default: odom, or else the root)",
    )
    options.add_localizer_options(
        parser,
        hold_time={
            "default": None,
            "help": "forget a talker after this much silence (default: they keep their id for the whole recording)",
        },
    )
    reports.add_json_option(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    array = sources.recorded_array(args.files, args)
    if args.fixed_frame and not sources.names_bag(args.files, args):
        raise InputError(f"--fixed-frame is for bags, and {args.files[0]} is not one")
    check_outputs(args)
    keeps_seats = args.hold_time is None
    settings = {"hold_time": HOLD_TIME.default if keeps_seats else args.hold_time, "separate": bool(args.voices)}
    wiring, order = WiringNotes(warn_past_bar), TurnOrder()
    with ExitStack() as stack:
        recording = open_recording(args, array, stack, args.fixed_frame, **settings)
        outputs = Outputs(args, recording.seconds, stack)
        with _Printer(args.json, recording) as printer:
            for step in _seated(recording.steps) if keeps_seats else recording.steps:
                wiring.add(step.result)
                turns = order.add(step.result)
                printer.add(step, turns)
                outputs.add(step, turns)
        outputs.finish()
    return wiring.status


def _seated(steps: Iterator[Step]) -> Iterator[Step]:
    seats, stream = Seats(), 0
    for step in steps:
        if step.stamped and step.stamped.stream != stream:
            stream = step.stamped.stream
            seats.forget()
        yield step._replace(result=seats.renumber(step.result, step.pose))


class _Printer:
    """Prints results or turns past a progress bar. What was heard before an error is still summed up."""

    def __init__(self, as_json: bool, recording: Recording) -> None:
        self._as_json, self._totals, self._has_header = as_json, Totals(), False
        self._may_be_live, self._distances = recording.seconds is None, recording.has_poses
        self._bar = tqdm(
            total=recording.seconds,
            disable=None if recording.seconds and recording.seconds > _LONG else True,
            leave=False,
            bar_format="{l_bar}{bar}| {elapsed}<{remaining}",
        )

    def __enter__(self) -> "_Printer":
        return self

    def __exit__(self, kind: Any, *exception: object) -> None:
        self._bar.close()
        if kind is not BrokenPipeError and (kind is None or self._totals.talkers):
            print(reports.summary(self._totals), file=sys.stderr if self._as_json else sys.stdout, flush=True)

    def add(self, step: Step, ordered: Sequence[Turn]) -> None:
        result = step.result
        self._totals.add(result)
        if not self._as_json:
            # Live, a long turn must not hold up the others.
            self._print_turns(result.turns_ended if self._may_be_live else ordered)
        elif not step.flushed:
            self._print(reports.json_line(result))
        self._bar.update(min(result.time, self._bar.total or 0) - self._bar.n)

    def _print_turns(self, turns: Sequence[Turn]) -> None:
        for turn in turns:
            if not self._has_header:
                self._has_header = True
                self._print(reports.turn_header(self._distances))
            self._print(reports.turn_line(turn, self._distances))

    def _print(self, line: str) -> None:
        with tqdm.external_write_mode() if sys.stdout.isatty() else nullcontext():
            print(line, flush=True)
