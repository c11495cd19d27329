"""`ssl-bnp train`: rebuilds the default method's learned weights."""

import argparse
from pathlib import Path

from ssl_bnp.cli.options import add_overwrite_option, add_setting, check_output
from ssl_bnp.settings import Setting

_SEED = Setting("seed", 0, "of every random draw", limits=(0, 2**32 - 1))
_EFFORT = Setting("effort", 1.0, "scales the rooms, the updates, the time and the memory", limits=(0.0001, 10))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("speech", type=Path, help="a folder of WAV, FLAC or OGG files, one talker in each")
    parser.add_argument("noise", type=Path, help="a folder of sounds without speech")
    parser.add_argument("--output", default="learned.npz", help="the file to write (default: learned.npz)")
    add_setting(parser, _SEED)
    add_setting(parser, _EFFORT)
    add_overwrite_option(parser)


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from ssl_bnp.training.pipeline import train

    output = check_output(args.output, args.overwrite)
    weights = train(args.speech, args.noise, seed=args.seed, effort=args.effort)
    with output.open("wb") as file:
        np.savez_compressed(file, **weights)  # type: ignore[arg-type]
    print(f"Wrote {output}")
