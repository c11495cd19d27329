"""`ssl-bnp evaluate`: a method's results against the truth of a scene or a labelled recording."""

import argparse
import json
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from tqdm import tqdm

from ssl_bnp.arrays.geometry import MicArray
from ssl_bnp.cli import sources
from ssl_bnp.cli.options import add_array_options, add_localizer_options, add_setting, localizer_options
from ssl_bnp.cli.recordings import open_results, warn_past_bar
from ssl_bnp.cli.wiring_notes import WiringNotes
from ssl_bnp.errors import InputError
from ssl_bnp.evaluation.metrics import TOLERANCE, score_stream
from ssl_bnp.evaluation.truth import ArrayView
from ssl_bnp.io.bags import is_bag
from ssl_bnp.io.labels import labels_beside, read_labels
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
    ("distance_known", "", "Found with a distance", "{:.1%}"),
    ("distance_error", "", "Distance error (median)", "{:.1%}"),
    ("sdr", "_db", "SDR of the voices (mean)", "{:.1f} dB"),
    ("sdr_gain", "_db", "SDR gain over one microphone", "{:.1f} dB"),
)
_DISTANCES = ("distance_known", "distance_error")

Scores = dict[str, float]  # by their fields; one that does not apply is left out


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="SOURCE",
        help="a shipped scene, a scene's YAML file, or a recording as for locate",
    )
    parser.add_argument(
        "--labels",
        type=Path,
        help="a recording's truth: CSV with start, end and azimuth_deg (default: NAME.truth.csv beside it)",
    )
    add_array_options(parser)
    sources.add_recording_options(parser)
    parser.add_argument("--seed", type=int, help="in place of a scene's")
    add_localizer_options(parser)
    parser.add_argument(
        "--separate", action="store_true", default=None, help="also separate a scene's voices, and score them"
    )
    add_setting(parser, TOLERANCE_OPTION)
    parser.add_argument("--json", action="store_true", help="print the scores as one line of JSON")


def run(args: argparse.Namespace) -> int:
    source = Path(args.files[0])
    is_yaml = source.suffix.lower() in (".yaml", ".yml")
    is_name = args.files[0] == source.stem and not source.exists()
    scorer = _score_scene if is_name or (is_yaml and not is_bag(source)) else _score_recording
    wiring = WiringNotes(warn_past_bar)
    score = scorer(args, wiring)
    values = {}
    for field, suffix, name, layout in _ROWS:
        if field not in score:
            continue
        figure = score[field]
        value = None if math.isnan(figure) else math.degrees(figure) if suffix == "_deg" else figure
        values[field + suffix] = value and round(value, 4)
        if not args.json:
            print(f"{name:37}{'-' if value is None else layout.format(value)}")
    if args.json:
        print(json.dumps(values))
    return wiring.status


def _score(
    args: argparse.Namespace,
    array: MicArray,
    results: Iterable[Result],
    truth_at: Callable[[float], Result],
    wiring: WiringNotes,
    distances: bool = False,
) -> Scores:
    def watched() -> Iterator[Result]:
        for result in tqdm(results, disable=None, leave=False, unit=" results"):
            wiring.add(result)
            yield result

    view = ArrayView(array.microphones)
    score = score_stream(watched(), lambda time: view(truth_at(time)), math.radians(args.tolerance))
    return {field: value for field, value in asdict(score).items() if distances or field not in _DISTANCES}


def _refuse(args: argparse.Namespace, options: Iterable[str], kind: str) -> None:
    for option in options:
        if getattr(args, option) is not None:
            raise InputError(f"--{option} does not apply to {args.files[0]}, which is {kind}")


def _score_scene(args: argparse.Namespace, wiring: WiringNotes) -> Scores:
    # Imported here, so that recordings need no pyroomacoustics.
    from ssl_bnp.evaluation.scene_runs import SceneRun
    from ssl_bnp.simulation.scenes import load_scene

    scene = load_scene(args.files[0], array=args.array, seed=args.seed)
    _refuse(args, ("labels", "channels", "topic", "raw"), "a scene")
    if len(args.files) > 1:
        raise InputError("give one scene at a time")
    trial = SceneRun(scene, separate=bool(args.separate), **localizer_options(args))
    scores = _score(args, scene.array, trial.results(), trial.simulator.truth_at, wiring, distances=scene.route.moves)
    return scores | asdict(trial.separation()) if args.separate else scores


def _score_recording(args: argparse.Namespace, wiring: WiringNotes) -> Scores:
    _refuse(args, ("seed", "separate"), "a recording")
    first = Path(args.files[0])
    if not first.exists():
        raise InputError(f"{first}: no such file")
    array, path = sources.recorded_array(args.files, args), args.labels or labels_beside(first)
    if not args.labels and not path.exists():
        raise InputError(f"give --labels, a CSV file of who speaks when in {first}: there is no {path}")
    labels = read_labels(path)
    end = 0.0

    def truth_at(time: float) -> Result:
        nonlocal end
        end = time
        return labels.truth_at(time)

    with ExitStack() as stack:
        score = _score(args, array, open_results(args, array, stack)[0], truth_at, wiring)
    if labels.end > end + _LATE_LABELS:
        raise InputError(f"{path} runs to {labels.end:g} s, but the audio ends at {end:.1f} s; times are seconds")
    return score
