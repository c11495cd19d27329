"""`ssl-bnp locate`: who spoke from where and when in a recording."""

import argparse
import sys
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ssl_bnp.cli import options, reports, sources
from ssl_bnp.cli.recordings import open_results, warn_past_bar
from ssl_bnp.cli.turns import Speech, Turns
from ssl_bnp.cli.wiring_notes import WiringNotes
from ssl_bnp.results import Result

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
    options.add_localizer_options(parser)
    reports.add_json_option(parser)
    parser.add_argument("--plot", metavar="PICTURE", help="draw the directions to a .png, .svg or .pdf file")
    parser.add_argument("--output-bag", metavar="FOLDER", help="write a bag's speakers to a new bag")
    options.add_overwrite_option(parser)


def run(args: argparse.Namespace) -> int:
    array = sources.recorded_array(args.files, args)
    plot, wiring = None, WiringNotes(warn_past_bar)
    if args.plot:
        from ssl_bnp.evaluation.plots import Plot

        path = options.check_output(args.plot, args.overwrite, args.files)
        plot = Plot(path, title=Path(args.files[0]).name)
    with ExitStack() as stack:
        results, seconds = open_results(args, array, stack, args.output_bag)
        printer = stack.enter_context(_Printer(args.json, seconds))
        for result in results:
            wiring.add(result)
            printer.add(result)
            if plot:
                plot.add(result)
    if plot:
        plot.save()
    return wiring.status


class _Printer:
    """Prints results or turns past a progress bar. What was heard before an error is still summed up."""

    def __init__(self, as_json: bool, seconds: float | None) -> None:
        self._as_json, self._turns, self._has_header = as_json, Turns(), False
        self._bar = tqdm(
            total=seconds,
            disable=None if seconds and seconds > _LONG else True,
            leave=False,
            bar_format="{l_bar}{bar}| {elapsed}<{remaining}",
        )

    def __enter__(self) -> "_Printer":
        return self

    def __exit__(self, kind: Any, *exception: object) -> None:
        self._bar.close()
        if kind is not BrokenPipeError and (kind is None or self._turns.totals):
            self._print_turns(self._turns.take_finished(at_end=True))
            print(reports.summary(self._turns), file=sys.stderr if self._as_json else sys.stdout, flush=True)

    def add(self, result: Result) -> None:
        self._turns.add(result)
        self._print_turns(self._turns.take_finished())
        if self._as_json:
            self._print(reports.json_line(result))
        self._bar.update(min(result.time, self._bar.total or 0) - self._bar.n)

    def _print_turns(self, turns: list[Speech]) -> None:
        for turn in () if self._as_json else turns:
            if not self._has_header:
                self._has_header = True
                self._print(reports.TURN_HEADER)
            self._print(reports.turn_line(turn))

    def _print(self, line: str) -> None:
        with tqdm.external_write_mode() if sys.stdout.isatty() else nullcontext():
            print(line, flush=True)
