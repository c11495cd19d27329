import math

import numpy as np
import pytest
from scipy.linalg import convolution_matrix
from scipy.signal import lfilter

from ssl_bnp.evaluation import sdr
from ssl_bnp.evaluation.sdr import FLOOR, Reference, pieces_of, score_separation
from ssl_bnp.separation.voice import Voice

RATE = 16000
A, B, NOISE = np.random.default_rng(0).normal(size=(3, 8 * RATE))


def test_it_is_the_least_squares_projection_whatever_the_pieces_and_the_gain(monkeypatch):
    monkeypatch.setattr(sdr, "TAPS", 128)
    clean = np.pad(lfilter([1], [1, -0.9], A[:3000]), 200)
    heard = lfilter([0, 0, 1, 0.5, -0.3], [1], clean) + NOISE[: len(clean)]
    heard[900:1000] = 0
    delayed = convolution_matrix(clean, 128)[sdr.LEAD :][: len(clean)]
    target = delayed @ np.linalg.lstsq(delayed, heard, rcond=None)[0]
    expected = 10 * np.log10(np.sum(target**2) / np.sum((heard - target) ** 2))
    assert Reference(clean).sdr(pieces_of(heard)) == pytest.approx(expected, abs=1e-3)
    assert Reference(clean / 50).sdr([(0, heard[:900]), (1000, heard[1000:])]) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("delay", "expected"), [(-20, 20), (800, 20), (1600, 0)])
def test_early_echoes_are_the_talker_and_late_ones_distortion(delay, expected):
    clean = np.pad(A, 2000)
    heard = (clean + np.roll(clean, delay)) / math.sqrt(2) + 0.1 * np.pad(NOISE, 2000)
    assert Reference(clean).sdr(pieces_of(heard)) == pytest.approx(expected, abs=0.2)


def test_each_talker_gets_one_id_and_one_without_any_the_floor():
    voices = [Voice(7, 0, B + 0.1 * A), Voice(9, 0, (A + 0.1 * B)[:RATE]), Voice(9, 1, (A + 0.1 * B)[RATE:])]
    score = score_separation([A, B], A + B, [*voices, Voice(8, 2, NOISE[:RATE])])
    assert (score.sdr, score.sdr_gain) == pytest.approx((20, 20), abs=0.1)
    assert score_separation([A, B], A + B, voices[:1]).sdr == pytest.approx((20 + FLOOR) / 2, abs=0.5)
    assert score_separation([A, B], A + B, [Voice(1, 0, A + B), Voice(2, 0, A + B)]).sdr_gain == pytest.approx(0)
    assert score_separation([A], A + B, []).sdr == FLOOR
    assert math.isnan(score_separation([], NOISE, voices).sdr_gain)
