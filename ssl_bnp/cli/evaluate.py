"""`ssl-bnp evaluate`: a method's results against the truth of a scene or a labelled recording."""

import argparse
import json
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from ssl_bnp.arrays import load_array
from ssl_bnp.cli.options import add_array_options, add_localizer_options, add_setting, localizer_options, warn
from ssl_bnp.errors import InputError
from ssl_bnp.evaluation.metrics import TOLERANCE, StreamScore, score_stream
from ssl_bnp.evaluation.truth import ArrayView
from ssl_bnp.geometry import MicArray
from ssl_bnp.io.audio_files import AudioFile
from ssl_bnp.io.bags import AudioBag, is_bag
from ssl_bnp.io.frames import FrameStream
from ssl_bnp.io.labels import labels_beside, read_labels
from ssl_bnp.io.pcm import SECOND
from ssl_bnp.localizer import Localizer
from ssl_bnp.results import Result
from ssl_bnp.settings import Setting

TOLERANCE_OPTION = Setting(
    "tolerance",
    float(round(math.degrees(TOLERANCE))),
    "how far off a report may be and still count",
    "degrees",
    (1, 90),
)
_LATE_LABELS = 1.0  # s by which labels may outlast the audio

# The field of the score, its JSON key's suffix, its name and its format.
_ROWS = (
    ("recall", "", "Speech found (recall)", "{:.1%}"),
    ("precision", "", "Reports that were right (precision)", "{:.1%}"),
    ("f1", "", "F1", "{:.1%}"),
    ("count_accuracy", "", "Count right", "{:.1%}"),
    ("rmse", "_deg", "Azimuth error (RMS)", "{:.1f} degrees"),
    ("elevation_error", "_deg", "Elevation error (median)", "{:.1f} degrees"),
    ("latency", "_s", "Time to first report (median)", "{:.2f} s"),
    ("utterances", "", "Utterances", "{}"),
    ("missed_utterances", "", "Utterances missed", "{}"),
    ("id_switches", "", "Id switches", "{}"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help="a shipped scene, a scene's YAML file, a sound file or a bag")
    parser.add_argument(
        "--labels",
        type=Path,
        help="a recording's truth: CSV with start, end and azimuth_deg (default: NAME.truth.csv beside it)",
    )
    add_array_options(parser)
    parser.add_argument("--topic", help="a bag's audio topic, if it has several")
    parser.add_argument("--seed", type=int, help="in place of a scene's")
    add_localizer_options(parser)
    add_setting(parser, TOLERANCE_OPTION)
    parser.add_argument("--json", action="store_true", help="print the scores as one line of JSON")


def run(args: argparse.Namespace) -> None:
    source = Path(args.source)
    is_yaml = source.suffix.lower() in (".yaml", ".yml")
    is_name = args.source == source.stem and not source.exists()
    score = _score_scene(args) if is_name or (is_yaml and not is_bag(source)) else _score_recording(args)
    values = {}
    for field, suffix, name, layout in _ROWS:
        value = getattr(score, field)
        value = None if math.isnan(value) else math.degrees(value) if suffix == "_deg" else value
        values[field + suffix] = value and round(value, 4)
        if not args.json:
            print(f"{name:37}{'-' if value is None else layout.format(value)}")
    if args.json:
        print(json.dumps(values))


def _score(
    args: argparse.Namespace, array: MicArray, results: Iterable[Result], truth_at: Callable[[float], Result]
) -> StreamScore:
    view = ArrayView(array.microphones)
    shown = tqdm(results, disable=None, leave=False, unit=" results")
    return score_stream(shown, lambda time: view(truth_at(time)), math.radians(args.tolerance))


def _refuse(args: argparse.Namespace, options: Iterable[str], kind: str) -> None:
    for option in options:
        if getattr(args, option) is not None:
            raise InputError(f"--{option} does not apply to {args.source}, which is {kind}")


def _score_scene(args: argparse.Namespace) -> StreamScore:
    # Imported here, so that recordings need no pyroomacoustics.
    from ssl_bnp.simulation.scenes import load_scene
    from ssl_bnp.simulation.simulator import Simulator

    scene = load_scene(args.source, array=args.array, seed=args.seed)
    _refuse(args, ("labels", "channels", "topic"), "a scene")
    localizer = Localizer(scene.array, scene.sample_rate, **localizer_options(args))
    simulator = Simulator(scene)
    results = (result for block in simulator.blocks(scene.sample_rate) for result in localizer.push(block))
    return _score(args, scene.array, results, simulator.truth_at)


def _score_recording(args: argparse.Namespace) -> StreamScore:
    _refuse(args, ("seed",), "a recording")
    if not Path(args.source).exists():
        raise InputError(f"{args.source}: no such file")
    if not args.array:
        raise InputError(f"give --array, to say which array recorded {args.source}")
    path = args.labels or labels_beside(Path(args.source))
    if not args.labels and not path.exists():
        raise InputError(f"give --labels, a CSV file of who speaks when in {args.source}: there is no {path}")
    labels, array = read_labels(path), load_array(args.array, channels=args.channels)

    def results() -> Iterator[Result]:
        end = 0.0
        for result in (_bag_results if is_bag(args.source) else _file_results)(args, array):
            end = result.time
            yield result
        if labels.end > end + _LATE_LABELS:
            raise InputError(
                f"{path} runs to {labels.end:g} s, but the audio ends at {end:.1f} s; times are seconds"
            )

    return _score(args, array, results(), labels.truth_at)


def _file_results(args: argparse.Namespace, array: MicArray) -> Iterator[Result]:
    with AudioFile(args.source) as file:
        localizer = Localizer(array, file.sample_rate, **localizer_options(args))
        for block in file.blocks(file.sample_rate):
            yield from localizer.push(block)


def _bag_results(args: argparse.Namespace, array: MicArray) -> Iterator[Result]:
    """Times count from the first sample, across restarts of the stream."""
    stream, origin = FrameStream(array, **localizer_options(args)), None
    with AudioBag(args.source, args.topic) as bag:
        for stamped in bag.locate(stream):
            origin = stamped.stamp_of(0) if origin is None else origin
            yield replace(stamped.result, time=(stamped.stamp - origin) / SECOND)
        for problem in bag.problems(stream.counters):
            warn(problem)
