"""The files that `locate` writes. All are checked before any work, and none appears before all are written."""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import permutations
from pathlib import Path

from ssl_bnp.cli import options, sources
from ssl_bnp.cli.recordings import Step
from ssl_bnp.errors import InputError
from ssl_bnp.io import voice_files
from ssl_bnp.io.outputs import whole_output, write_error
from ssl_bnp.io.turn_files import TurnFile, check_turns_name
from ssl_bnp.results import Turn


def add_output_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--turns", type=Path, metavar="OUT", help="write the turns to a .rttm, .csv or .txt file")
    parser.add_argument("--voices", type=_folder, metavar="FOLDER", help="write each talker's voice to a WAV file")
    parser.add_argument("--plot", type=Path, metavar="PICTURE", help="draw the talkers to a .png, .svg or .pdf file")
    parser.add_argument("--output-bag", type=_folder, metavar="FOLDER", help="write a bag's speakers to a new bag")
    options.add_overwrite_option(parser)


def _folder(text: str) -> Path:
    if not text:  # an unset variable must not mean the current folder
        raise argparse.ArgumentTypeError("expected the name of a folder")
    return Path(text)


def check_outputs(args: argparse.Namespace) -> None:
    if args.output_bag and not sources.names_bag(args.files, args):
        raise InputError("--output-bag needs a bag as the input, whose stamps it takes")
    if args.turns:
        check_turns_name(args.turns)
    whole = [path for path in (args.turns, args.plot, args.output_bag) if path]
    for path in whole:
        if path is not args.output_bag and path.is_dir():
            raise InputError(f"{path} is a folder; give the name of a file")
        options.check_output(path, args.overwrite, args.files)
    if args.voices:
        voice_files.check_voices_folder(args.voices, args.overwrite)
        for path in voice_files.earlier_voices(args.voices) if args.voices.exists() else [args.voices]:
            options.check_output(path, args.overwrite, args.files)
    for path, other in permutations(filter(None, (*whole, args.voices)), 2):
        if other is not args.voices and path.resolve().is_relative_to(other.resolve()):
            raise InputError(f"writing {other} would replace {path}; give each output a name of its own")


class Outputs:
    """Drafts, which take their names when `stack` ends without error after `finish`."""

    def __init__(self, args: argparse.Namespace, seconds: float | None, stack: ExitStack) -> None:
        self._args, source = args, _named_source(args.files[0])
        self._turns = self._voices = self._plot = self._bag = None
        if args.plot:
            from ssl_bnp.evaluation.plots import Plot

            self._plot = Plot(args.plot, title=source.name)
        if args.turns:
            draft = stack.enter_context(whole_output(args.turns))
            self._turns = TurnFile(draft, source.name if source.is_dir() else source.stem)
        if args.voices:
            voice_files.check_voices_length(seconds or 0)
            self._voices = stack.enter_context(voice_files.voices_output(args.voices, args.overwrite))
        if args.output_bag:
            from ssl_bnp.io.bag_writer import BagWriter

            self._bag = stack.enter_context(BagWriter(args.output_bag, overwrite=args.overwrite))

    def add(self, step: Step, turns: Sequence[Turn]) -> None:
        """`turns` are the next in order of their start."""
        if self._turns and turns:
            with _writing(self._args.turns):
                self._turns.add(turns)
        if self._voices:
            with _writing(self._args.voices):
                self._voices.add(step.result)
        if self._plot:
            self._plot.add(step.result)
        if self._bag and step.stamped and not step.flushed:
            self._bag.write_speakers(replace(step.stamped, result=step.result))

    def finish(self) -> None:
        if self._voices:
            with _writing(self._args.voices):
                self._voices.finish()
        if self._plot:
            self._plot.save()


def _named_source(name: str) -> Path:
    path = Path("stdin" if name == "-" else name).absolute()
    return path.parent if path.name == "metadata.yaml" else path


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """An error such as a full disk names no file, and would be laid at another output's door."""
    try:
        yield
    except OSError as error:
        raise write_error(path, error) from error
