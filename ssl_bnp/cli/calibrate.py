"""`ssl-bnp calibrate`: an array file in the robot's frame, from speech at its front and its left."""

import argparse
import math
from dataclasses import replace

import numpy as np

from ssl_bnp.arrays.geometry import MicArray
from ssl_bnp.arrays.loading import load_array
from ssl_bnp.arrays.yaml_format import array_yaml
from ssl_bnp.cli import options, sources
from ssl_bnp.cli.arrays import drawing
from ssl_bnp.cli.check import channels_option, describe
from ssl_bnp.diagnosis.calibration import Calibration, calibrate
from ssl_bnp.diagnosis.checkup import Take
from ssl_bnp.diagnosis.waves import dimensions
from ssl_bnp.errors import InputError
from ssl_bnp.io.devices import Input
from ssl_bnp.io.outputs import whole_output
from ssl_bnp.settings import Setting

SECONDS = Setting("seconds", 5.0, "how much speech to take from each side", "s", limits=(2.0, 60.0))
_PLACES = {"front": "straight in front of the robot", "left": "at the robot's own left"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("output", nargs="?", default="array.yaml", help="the file to write (default: array.yaml)")
    options.add_array_options(parser)
    sources.add_device_options(parser)
    for side, place in _PLACES.items():
        parser.add_argument(f"--{side}", metavar="FILE", help=f"a recording of speech {place}")
    sources.add_recording_options(parser)
    options.add_setting(parser, SECONDS)
    options.add_overwrite_option(parser)


def run(args: argparse.Namespace) -> None:
    files = [path for path in (args.front, args.left) if path]
    output = options.check_output(args.output, args.overwrite, files)
    if output.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"the array file's name must end in .yaml, unlike {output}")
    if len(files) == 1:
        raise InputError("give both --front and --left, or neither to use the sound device")
    if files:
        array = sources.recorded_array(files[:1], args)
        front, left = (
            _leads(side, *sources.read_start([path], args, array, args.seconds), array)
            for side, path in zip(_PLACES, files)
        )
    else:
        source = sources.chosen_input(args)
        array = replace(source.array, device_name=source.device.lasting_name, sample_rate=source.sample_rate)
        front, left = (_leads(side, _ask(side, source, args.seconds), source.sample_rate, array) for side in _PLACES)
    result = calibrate(array, front, left)
    changes = _changes(result)
    calibrated = replace(result.array, source=f"ssl-bnp calibrate, from {array.name}: {changes}.")
    with whole_output(output) as draft:
        draft.write_text(array_yaml(calibrated), "utf-8")
    print(f"\n{drawing(load_array(output))}\n\nAgainst {array.name}: {changes}.")
    skew = abs(math.degrees(result.skew))
    print(f"The delays fit within {1000 * result.miss:.1f} mm. The takes were {skew:.0f} degrees off square.")
    if result.mirrored:
        print("Speech from the robot's right would also look mirrored: be sure that it was its own left.")
    if dimensions(array.microphones) == 3 and (result.mirrored or result.reordered):
        print("Level speech does not show which side is up: check the sign of the elevation.")
    print(f"Wrote {output}; use it with --array {output}, or array:={output.resolve()}")


def _ask(side: str, source: Input, seconds: float) -> np.ndarray:
    try:
        input(f"Be {_PLACES[side]}, 1 m away and level with the array. Press Enter, and talk. ")
    except EOFError as error:
        raise InputError("nobody pressed Enter; without a terminal, give --front and --left") from error
    print(f"Listening for {seconds:g} s...", flush=True)
    return sources.record(source, seconds)


def _leads(side: str, audio: np.ndarray, sample_rate: int, array: MicArray) -> np.ndarray:
    take = Take(audio, sample_rate, array)
    for fault in take.faults:
        if fault.kind != "clipped":
            raw = take.raw_channels()
            raise InputError(f"{describe(fault)}; {f'try {channels_option(raw)}' if raw else fault.remedy}")
    leads = take.leads()
    if leads is None:
        raise InputError(f"no clear speech came from the {side}; talk throughout, nearer or louder")
    return leads


def _changes(result: Calibration) -> str:
    order = f"channels in the order {', '.join(map(str, result.array.channels))}"
    return ", ".join(
        [
            order if result.reordered else "the same channel order",
            "mirrored" if result.mirrored else "not mirrored",
            f"turned by {round(math.degrees(result.rotation))} degrees",
        ]
    )
