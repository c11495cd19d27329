"""A recording of any kind as a stream of results."""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any, NamedTuple

from tqdm import tqdm

from ssl_bnp.arrays.geometry import MicArray
from ssl_bnp.cli import options, sources
from ssl_bnp.cli.channel_notes import ChannelNotes
from ssl_bnp.cli.interrupts import until_ctrl_c
from ssl_bnp.clips import SHORTEST_CLIP
from ssl_bnp.errors import InputError
from ssl_bnp.io.bag_poses import BagPoses
from ssl_bnp.io.bag_results import locate_bag
from ssl_bnp.io.bags import AudioBag
from ssl_bnp.io.frames import FrameStream, StampedResult
from ssl_bnp.io.pcm import SECOND
from ssl_bnp.io.transforms import Transform
from ssl_bnp.localizer import Localizer
from ssl_bnp.results import Result, Speaker, Turn


class Step(NamedTuple):
    """A result on the recording's time axis, which counts from its first sample."""

    result: Result
    flushed: bool = False  # it is no step of 64 ms, and only ends the open turns and voices
    stamped: StampedResult | None = None  # as a bag's stream gave it
    pose: Transform | None = None  # the array's, in the fixed frame


class Recording(NamedTuple):
    steps: Iterator[Step]
    seconds: float | None  # not known of a pipe
    has_poses: bool = False


def open_recording(
    args: argparse.Namespace, array: MicArray, stack: ExitStack, fixed_frame: str | None = None, **settings: Any
) -> Recording:
    """`args.files`, which stay open in `stack`. `settings` go to the `Localizer`, over those of `args`."""
    settings = options.localizer_options(args) | settings
    if sources.names_bag(args.files, args):
        return _open_bag(args, array, stack, fixed_frame, settings)
    return _open_files(args, array, stack, settings)


def open_results(args: argparse.Namespace, array: MicArray, stack: ExitStack) -> tuple[Iterator[Result], float | None]:
    """Of `open_recording`, one result for every 64 ms, and the seconds."""
    recording = open_recording(args, array, stack)
    return (step.result for step in recording.steps if not step.flushed), recording.seconds


def warn_past_bar(text: str) -> None:
    with tqdm.external_write_mode(sys.stderr):
        options.warn(text)


def _check_length(name: object, seconds: float) -> None:
    if seconds < SHORTEST_CLIP:
        raise InputError(f"{name} holds {seconds:.2f} s of audio; at least {SHORTEST_CLIP} s is needed")


def _to_the_end(steps: Iterable[Step], flush: Callable[[], Iterable[Step]]) -> Iterator[Step]:
    """What was heard before the audio broke off is ended too."""
    try:
        yield from steps
    except InputError:
        yield from flush()
        raise
    yield from flush()


def _open_files(args: argparse.Namespace, array: MicArray, stack: ExitStack, settings: dict[str, Any]) -> Recording:
    file = stack.enter_context(sources.open_files(args.files, args, array))
    rate = file.sample_rate
    if file.samples is not None:
        _check_length(file.name, file.samples / rate)
    localizer = Localizer(array, rate, **settings)
    # A pipe may be live: its results should not wait for a long block, and Ctrl-C is how it ends.
    blocks = file.blocks(round(sources.LIVE_BLOCK_SECONDS * rate) if file.is_pipe else rate)
    if file.is_pipe:
        blocks = stack.enter_context(closing(until_ctrl_c(blocks)))

    def steps() -> Iterator[Step]:
        position, notes = 0, ChannelNotes(array, warn_past_bar)
        for block in blocks:
            position += len(block)
            for result in localizer.push(block):
                notes.add(result)
                yield Step(result)
            notes.hear(block)
        _check_length(file.name, position / rate)

    seconds = file.samples and file.samples / rate
    return Recording(_to_the_end(steps(), lambda: [Step(localizer.flush(), flushed=True)]), seconds)


def _open_bag(
    args: argparse.Namespace, array: MicArray, stack: ExitStack, fixed_frame: str | None, settings: dict[str, Any]
) -> Recording:
    stream = FrameStream(array, **settings)
    bag = stack.enter_context(AudioBag(args.files[0], args.topic))
    poses, axis, notes = BagPoses(bag, fixed_frame), _TimeAxis(), ChannelNotes(array, warn_past_bar)

    def step(stamped: StampedResult) -> Step:
        notes.add(result := axis.place(stamped))
        return Step(result, stamped.flushed, stamped, poses.latest)

    def steps() -> Iterator[Step]:
        yield from map(step, locate_bag(bag, poses, stream, lambda frame: notes.hear(frame.samples)))
        _check_length(bag.path, axis.time)
        for problem in bag.problems(stream.counters) + poses.problems():
            warn_past_bar(problem)

    return Recording(_to_the_end(steps(), lambda: map(step, stream.flush())), bag.seconds, bool(poses.fixed_frame))


class _TimeAxis:
    """Times go on when a bag's stream restarts or its clock jumps back."""

    def __init__(self) -> None:
        self.time = self._start = 0.0  # of the last result, and of its stream
        self._last: StampedResult | None = None

    def place(self, stamped: StampedResult) -> Result:
        result, last = stamped.result, self._last
        if last and last.stream != stamped.stream:
            self._start = self.time + max(0.0, (stamped.stamp - last.stamp) / SECOND - result.time)
        self.time, self._last = self._start + result.time, stamped
        if not self._start:
            return result
        return replace(
            result,
            time=self.time,
            speakers=tuple(map(self._speaker, result.speakers)),
            turns_begun=tuple(map(self._turn, result.turns_begun)),
            turns_ended=tuple(map(self._turn, result.turns_ended)),
            voices=tuple(replace(voice, time=self._start + voice.time) for voice in result.voices),
        )

    def _speaker(self, speaker: Speaker) -> Speaker:
        return replace(speaker, last_spoke=self._start + speaker.last_spoke)

    def _turn(self, turn: Turn) -> Turn:
        start, end = self._start + turn.start, self._start + turn.end
        return replace(turn, speaker=self._speaker(turn.speaker), start=start, end=end)
