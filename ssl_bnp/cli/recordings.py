"""A recording of any kind as a stream of results."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace

from tqdm import tqdm

from ssl_bnp.arrays.geometry import MicArray
from ssl_bnp.cli import options, sources
from ssl_bnp.cli.channel_notes import ChannelNotes
from ssl_bnp.cli.interrupts import until_ctrl_c
from ssl_bnp.clips import SHORTEST_CLIP
from ssl_bnp.errors import InputError
from ssl_bnp.io.bag_results import locate_bag
from ssl_bnp.io.bags import AudioBag
from ssl_bnp.io.frames import FrameStream
from ssl_bnp.io.pcm import SECOND
from ssl_bnp.localizer import Localizer
from ssl_bnp.results import Result


def open_results(
    args: argparse.Namespace, array: MicArray, stack: ExitStack, output_bag: str | None = None
) -> tuple[Iterator[Result], float | None]:
    """The results of `args.files`, which stay open in `stack`, and their seconds where those are known."""
    if sources.names_bag(args.files, args):
        return _open_bag(args, array, stack, output_bag)
    if output_bag:
        raise InputError("--output-bag needs a bag as the input, whose stamps it takes")
    return _open_files(args, array, stack)


def warn_past_bar(text: str) -> None:
    with tqdm.external_write_mode(sys.stderr):
        options.warn(text)


def _check_length(name: object, seconds: float) -> None:
    if seconds < SHORTEST_CLIP:
        raise InputError(f"{name} holds {seconds:.2f} s of audio; at least {SHORTEST_CLIP} s is needed")


def _open_files(args: argparse.Namespace, array: MicArray, stack: ExitStack) -> tuple[Iterator[Result], float | None]:
    file = stack.enter_context(sources.open_files(args.files, args, array))
    rate = file.sample_rate
    if file.samples is not None:
        _check_length(file.name, file.samples / rate)
    localizer = Localizer(array, rate, **options.localizer_options(args))
    # A pipe may be live: its results should not wait for a long block, and Ctrl-C is how it ends.
    blocks = file.blocks(round(sources.LIVE_BLOCK_SECONDS * rate) if file.is_pipe else rate)
    if file.is_pipe:
        blocks = stack.enter_context(closing(until_ctrl_c(blocks)))

    def results() -> Iterator[Result]:
        position, notes = 0, ChannelNotes(array, warn_past_bar)
        for block in blocks:
            position += len(block)
            for result in localizer.push(block):
                notes.add(result)
                yield result
            notes.hear(block)
        _check_length(file.name, position / rate)

    return results(), file.samples and file.samples / rate


def _open_bag(
    args: argparse.Namespace, array: MicArray, stack: ExitStack, output_bag: str | None
) -> tuple[Iterator[Result], float]:
    stream = FrameStream(array, **options.localizer_options(args))
    bag = stack.enter_context(AudioBag(args.files[0], args.topic))
    writer = None
    if output_bag:
        from ssl_bnp.io.bag_writer import BagWriter

        path = options.check_output(output_bag, args.overwrite, args.files)
        writer = stack.enter_context(BagWriter(path, overwrite=args.overwrite))

    def results() -> Iterator[Result]:
        """Times count from the first sample, and go on when the stream restarts or its clock jumps back."""
        time, last_stamp, restarts, start = 0.0, 0, 0, 0.0
        notes = ChannelNotes(array, warn_past_bar)
        for stamped in locate_bag(bag, stream, lambda frame: notes.hear(frame.samples)):
            if writer:
                writer.write_speakers(stamped)
            if stream.counters.restarts != restarts and last_stamp:
                start = time + max(0.0, (stamped.stamp - last_stamp) / SECOND - stamped.result.time)
            time, last_stamp, restarts = start + stamped.result.time, stamped.stamp, stream.counters.restarts
            notes.add(result := replace(stamped.result, time=time))
            yield result
        _check_length(bag.path, time)
        for problem in bag.problems(stream.counters):
            warn_past_bar(problem)

    return results(), bag.seconds
