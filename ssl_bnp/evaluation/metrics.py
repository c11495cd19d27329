"""Scores of found directions against true ones. Angles are radians, and shares run from 0 to 1."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from ssl_bnp.angles import wrap
from ssl_bnp.results import Result

TOLERANCE = math.radians(15)
RELEASE = 0.6  # s after their last word in which a talker may still be reported, at no cost


@dataclass(frozen=True)
class ClipScore:
    """Over clips. A figure with nothing to measure is NaN."""

    success: float  # clips with the exact count and every talker within the tolerance
    count_accuracy: float  # clips with the exact count
    recall: float  # true talkers that were found
    precision: float  # reported talkers that are true
    rmse: float  # over the talkers found
    rmse_all: float  # over every true talker: see `all_errors`


@dataclass(frozen=True)
class StreamScore:
    """Over the results of a stream. A figure with nothing to measure is NaN."""

    recall: float  # moments of a talker's speech at which they were reported
    precision: float  # reports that were of a talker
    f1: float
    count_accuracy: float  # results with a count that the truth allows
    rmse: float  # of azimuth, over the talkers found
    elevation_error: float  # its median, where both sides give one
    latency: float  # median seconds from the start of an utterance to its first report, if it has one
    utterances: int
    missed_utterances: int
    id_switches: int  # times that a talker got another id, or an id another talker
    distance_known: float  # moments at which a talker was found that also had a distance
    distance_error: float  # its median, as a share of the true distance


def _distances(found: Sequence[float], truth: Sequence[float]) -> np.ndarray:
    return np.abs(wrap(np.asarray(found, float)[:, None] - np.asarray(truth, float)))


def match(found: Sequence[float], truth: Sequence[float], tolerance: float = TOLERANCE) -> list[tuple[int, int, float]]:
    """(index in `found`, index in `truth`, error): as many one-to-one pairs as fit, and then the closest."""
    distances = _distances(found, truth)
    near = distances <= tolerance
    rows, columns = linear_sum_assignment(np.where(near, distances**2, math.tau**2 * len(truth)))
    return [(int(i), int(j), float(distances[i, j])) for i, j in zip(rows, columns) if near[i, j]]


def all_errors(found: Sequence[float], truth: Sequence[float]) -> np.ndarray:
    """Each true talker's distance to its paired estimate, however far; else to the nearest; else pi."""
    errors = _distances(found, truth).min(axis=0, initial=math.pi)
    for _, talker, error in match(found, truth, math.pi):
        errors[talker] = error
    return errors


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def _rms(errors: Sequence[float]) -> float:
    return math.sqrt(_share(sum(error**2 for error in errors), len(errors)))


def _median(values: Sequence[float]) -> float:
    return float(np.median(values)) if values else math.nan


def score_clips(clips: Iterable[tuple[Sequence[float], Sequence[float]]], tolerance: float = TOLERANCE) -> ClipScore:
    """`clips` holds the found and the true azimuths of each."""
    total = successes = exact = reported = 0
    matched: list[float] = []
    every: list[float] = []
    for found, truth in clips:
        pairs = match(found, truth, tolerance)
        total += 1
        exact += len(found) == len(truth)
        successes += len(found) == len(truth) == len(pairs)
        reported += len(found)
        matched += [error for *_, error in pairs]
        every += all_errors(found, truth).tolist()
    return ClipScore(
        success=_share(successes, total),
        count_accuracy=_share(exact, total),
        recall=_share(len(matched), len(every)),
        precision=_share(len(matched), reported),
        rmse=_rms(matched),
        rmse_all=_rms(every),
    )


def score_stream(
    results: Iterable[Result], truth_at: Callable[[float], Result], tolerance: float = TOLERANCE
) -> StreamScore:
    """Compare those speaking in each of `results` with the truth at its time."""
    total = counted = due = ghosts = utterances = switches = 0
    errors: list[float] = []
    elevation_errors: list[float] = []
    distance_errors: list[float] = []
    latencies: list[float] = []
    speaking: set[int] = set()
    waiting: dict[int, float] = {}  # when each utterance began that has not been reported yet
    id_of: dict[int, int] = {}
    talker_of: dict[int, int] = {}
    previous = 0.0
    for result in results:
        truth = truth_at(result.time)
        found = [s for s in result.speakers if s.speaking]
        allowed = [s for s in truth.speakers if result.time - s.last_spoke <= RELEASE]
        before, speaking = speaking, {s.id for s in allowed if s.speaking}
        waiting |= dict.fromkeys(speaking - before, (previous + result.time) / 2)
        previous = result.time
        pairs = match([s.azimuth for s in found], [s.azimuth for s in allowed], tolerance)
        total += 1
        counted += len(speaking) <= len(found) <= len(allowed)
        utterances += len(speaking - before)
        due += len(speaking)
        ghosts += len(found) - len(pairs)
        for i, j, error in pairs:
            report, talker = found[i], allowed[j]
            if not talker.speaking:
                continue
            errors.append(error)
            if not math.isnan(report.elevation - talker.elevation):
                elevation_errors.append(abs(report.elevation - talker.elevation))
            if talker.distance > 0 and not math.isnan(report.distance):
                distance_errors.append(abs(report.distance / talker.distance - 1))
            if talker.id in waiting:
                latencies.append(result.time - waiting.pop(talker.id))
            pairing = talker_of.get(report.id, talker.id), id_of.get(talker.id, report.id)
            switches += pairing != (talker.id, report.id)
            talker_of[report.id], id_of[talker.id] = talker.id, report.id
    hits = len(errors)
    return StreamScore(
        recall=_share(hits, due),
        precision=_share(hits, hits + ghosts),
        f1=_share(2 * hits, hits + ghosts + due),
        count_accuracy=_share(counted, total),
        rmse=_rms(errors),
        elevation_error=_median(elevation_errors),
        latency=_median(latencies),
        utterances=utterances,
        missed_utterances=utterances - len(latencies),
        id_switches=switches,
        distance_known=_share(len(distance_errors), hits),
        distance_error=_median(distance_errors),
    )
