"""`ssl-bnp listen`: who speaks now, from a sound device."""

import argparse
import math
import os
import signal
import sys
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing, suppress

from ssl_bnp.cli import options, reports, sources
from ssl_bnp.cli.channel_notes import ChannelNotes
from ssl_bnp.cli.compass import Compass
from ssl_bnp.cli.interrupts import handling, until_ctrl_c
from ssl_bnp.cli.totals import Totals
from ssl_bnp.cli.wiring_notes import WiringNotes
from ssl_bnp.io.devices import Input
from ssl_bnp.localizer import Localizer
from ssl_bnp.results import Result
from ssl_bnp.settings import Setting

SECONDS = Setting("seconds", math.inf, "stop after this long", "s", limits=(0.25, math.inf))
_SILENT_SECONDS = 3.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_array_options(parser)
    sources.add_device_options(parser)
    options.add_localizer_options(parser)
    options.add_setting(parser, SECONDS, help=f"{SECONDS.meaning} (default: at Ctrl-C)")
    reports.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    source = sources.chosen_input(args)
    localizer = Localizer(source.array, source.sample_rate, **options.localizer_options(args))
    has_screen = sys.stdout.isatty() and os.environ.get("TERM") != "dumb" and not args.json
    compass = Compass() if has_screen else None
    note = compass.note if compass else options.warn
    totals, wiring = Totals(), WiringNotes(note)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        # Being told to end is as good as Ctrl-C.
        stack.enter_context(handling(signal.SIGTERM, signal.default_int_handler))
        if compass:
            stack.enter_context(compass)
        note(f"listening to {source.device.name} as {source.array.name}; Ctrl-C stops")
        for result in stack.enter_context(closing(_results(source, localizer, args.seconds, note))):
            wiring.add(result)
            totals.add(result)
            if compass:
                compass.show(result)
            elif args.json:
                print(reports.json_line(result), flush=True)
            elif result.turns_begun:
                print(*map(reports.start_line, result.turns_begun), sep="\n", flush=True)
    totals.add(localizer.flush())
    print(reports.summary(totals), file=sys.stderr if args.json else sys.stdout)
    if compass and wiring.fault:
        options.warn(wiring.fault)  # the compass took its notes with it
    return wiring.status


def _results(
    source: Input, localizer: Localizer, seconds: float, note: Callable[[str], None]
) -> Generator[Result, None, None]:
    position, heard, lost = 0, False, False
    notes = ChannelNotes(source.array, note)
    # Ending between two blocks leaves the localizer fit to flush.
    with (
        closing(sources.live_blocks(source, seconds)) as captured,
        closing(until_ctrl_c(captured, signal.SIGTERM)) as blocks,
    ):
        for block in blocks:
            if block.first_sample > position:
                localizer.skip(block.first_sample - position)
            if not lost and (block.overflowed or block.first_sample > position):
                lost = True
                note("some audio was lost, because the computer or the reader of this output fell behind")
            position = block.first_sample + len(block.samples)
            heard = heard or bool(block.samples.any())
            if not heard and position > _SILENT_SECONDS * source.sample_rate:
                heard = True
                note("the device gives only zeros; is it muted?")
            for result in localizer.push(block.samples):
                notes.add(result)
                yield result
            notes.hear(block.samples)
