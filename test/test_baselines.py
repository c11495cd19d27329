"""Each baseline and ablation finds talkers at known angles."""

from functools import cache

import numpy as np
import pytest
from rooms import recording

from ssl_bnp.evaluation.reproduction.experiments import (
    ABLATIONS,
    CROSS,
    CROSS_BASELINES,
    PEERS,
    RING,
    RING_BASELINES,
)
from ssl_bnp.evaluation.reproduction.recordings import microphones
from ssl_bnp.evaluation.reproduction.systems import Trial

SYSTEMS = [(RING, name) for name in (*RING_BASELINES, *PEERS, *ABLATIONS)]
SYSTEMS += [(CROSS, name) for name in (*CROSS_BASELINES, *PEERS)]


@cache
def trial(paper, azimuths):
    return Trial(paper, recording(microphones(paper), azimuths, rt60=0.15).T, len(azimuths), 0.15)


@pytest.mark.parametrize(("paper", "system"), SYSTEMS, ids=lambda each: getattr(each, "method", each))
@pytest.mark.parametrize("azimuths", [(-143,), (-65, 112)])
def test_known_angles(paper, system, azimuths):
    if (paper, system) == (CROSS, "SRP-PHAT"):
        azimuths = azimuths[:1]  # on 4 cm, its beam is so wide that two talkers pull each other's peaks
    assert np.sort(np.degrees(trial(paper, azimuths).answer(system))) == pytest.approx(azimuths, abs=6)


@pytest.mark.parametrize("system", RING_BASELINES)
def test_ring_baselines_part_three_talkers(system):
    assert np.sort(np.degrees(trial(RING, (-70, 0, 45)).answer(system))) == pytest.approx([-70, 0, 45], abs=5)


@pytest.mark.parametrize("system", ["BNP", "MP", "LPC", "PS"])  # EM gives the echoes a Gaussian of their own
def test_counters_settings_for_echoes_find_a_talker(system):
    audio = recording(microphones(CROSS), [20], rt60=0.55, snr=15).T
    assert np.degrees(Trial(CROSS, audio, 1, 0.55).answer(system)) == pytest.approx([20], abs=10)


def test_each_ablation_changes_the_answer():
    answers = {tuple(trial(RING, (-70, 0, 45)).answer(system).round(5)) for system in ("ahb", *ABLATIONS)}
    assert len(answers) == 1 + len(ABLATIONS)
