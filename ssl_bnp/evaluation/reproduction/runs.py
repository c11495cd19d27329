"""Runs the trials of every experiment, on several cores."""

import multiprocessing
import signal
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from ssl_bnp.evaluation.metrics import ClipScore, score_clips
from ssl_bnp.evaluation.reproduction.experiments import EXPERIMENTS, Condition
from ssl_bnp.evaluation.reproduction.recordings import Studio
from ssl_bnp.evaluation.reproduction.systems import Trial

Job = tuple[dict[Condition, list[str]], int]  # conditions of one scene with their systems, and a trial
Answer = tuple[Condition, str, list[float], list[float]]  # a system's azimuths, and the true ones

_studio: Studio  # of this worker


@dataclass(frozen=True)
class Outcome:
    """Every system's answer in every trial."""

    answers: dict[tuple[Condition, str], list[tuple[list[float], list[float]]]]
    trials: int
    seed: int
    voices: int

    def score(self, conditions: Iterable[Condition], system: str) -> ClipScore:
        return score_clips(pair for condition in conditions for pair in self.answers[condition, system])


def _jobs(trials: int) -> list[Job]:
    """Experiments share their common conditions, and conditions that differ only in noise their speech."""
    scenes: dict[object, dict[Condition, list[str]]] = defaultdict(dict)
    for experiment in EXPERIMENTS:
        for condition in experiment.conditions:
            systems = scenes[condition.talkers, condition.rt60].setdefault(condition, [])
            systems += [system for system in experiment.systems if system not in systems]
    # Trial by trial, so that the progress bar's estimate holds from the start.
    return [(scene, trial) for trial in range(trials) for scene in scenes.values()]


def _work(studio: Studio, job: Job) -> list[Answer]:
    scene, number = job
    answers = []
    for (condition, systems), (audio, truth) in zip(scene.items(), studio.record(list(scene), number)):
        trial = Trial(condition.paper, audio, len(truth), condition.rt60)
        answers += [(condition, name, trial.answer(name).tolist(), truth.tolist()) for name in systems]
    return answers


def _start_worker(studio: Studio) -> None:
    global _studio
    _studio = studio
    # Ctrl-C reaches every process; the parent alone answers it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _work_here(job: Job) -> list[Answer]:
    return _work(_studio, job)


def _finished(studio: Studio, jobs: list[Job], processes: int) -> Iterator[list[Answer]]:
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _start_worker, (studio,))
    try:
        yield from pool.map(_work_here, jobs)
    finally:
        pool.shutdown(cancel_futures=True)


def run_experiments(voices: Sequence[np.ndarray], *, trials: int, seed: int, processes: int) -> Outcome:
    """The outcome does not depend on the number of `processes`."""
    jobs, answers = _jobs(trials), defaultdict(list)
    finished = _finished(Studio(voices, seed), jobs, processes)
    for batch in tqdm(finished, total=len(jobs), disable=None, unit="scene", smoothing=0):
        for condition, system, found, truth in batch:
            answers[condition, system].append((found, truth))
    return Outcome(dict(answers), trials, seed, len(voices))
