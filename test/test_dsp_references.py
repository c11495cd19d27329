"""Each fast stage against a slow, obvious version of its formula."""

import numpy as np
import pytest
from rooms import CROSS, recording, ring
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation

from ssl_bnp.angles import unit_vectors
from ssl_bnp.doa import selection
from ssl_bnp.doa.srp import Srp
from ssl_bnp.doa.steering import LOADING, steering
from ssl_bnp.frontend import noise_floor
from ssl_bnp.frontend.front_end import FrontEnd
from ssl_bnp.frontend.stft import BINS, FRAMES, Stft, step_samples

RATE = 16000
FREQUENCIES = Stft(RATE).frequencies
KEPT = 3


@pytest.mark.parametrize("rate", [16000, 44100])
def test_the_stft_is_the_sum_that_defines_it(rate):
    audio = np.random.default_rng(0).standard_normal((2, 2 * step_samples(rate)), np.float32)
    stft = Stft(rate)
    fast = np.concatenate([stft(step) for step in np.split(audio, 2, axis=1)], 1)
    size = 2 * stft.hop
    n = np.arange(size)
    waves = np.exp(-2j * np.pi * np.outer(n / rate, stft.frequencies))
    for frame in range(1, 2 * FRAMES):
        samples = audio[:, (frame - 1) * stft.hop :][:, :size]
        np.testing.assert_allclose(
            fast[:, frame], samples * np.sin(np.pi * n / size) ** 2 @ waves * 2 / size, atol=1e-5
        )


def test_the_noise_floor_follows_its_recursion_in_each_bin():
    rng = np.random.default_rng(1)
    power = (rng.exponential(size=(40, FRAMES, BINS)) * 10 ** rng.uniform(0, 3, (40, 1, 1))).astype(np.float32)
    fast = [levels.floor[0] for levels in map(noise_floor.NoiseFloor(), power)]
    for index in (0, 17, 255):
        least, smoothed, floor = 0.0, power[0, :, index].mean(), np.inf
        for count, step in enumerate(power.astype(float), 1):
            least += (1e-6 * step[:, 5:].sum() / FRAMES / BINS - least) / min(count, noise_floor.LEVEL_STEPS)
            smoothed += noise_floor.SMOOTHING * (step[:, index].mean() - smoothed)
            now = np.log(smoothed + least)
            risen = floor + noise_floor.RISE * (now + noise_floor.HEADROOM - floor) if count > 1 else now
            floor = min(now, max(np.log(least), risen))
            assert fast[count - 1][index] == pytest.approx(floor, abs=1e-4)


def selected(microphones, audio):
    """The last two steps' spectra, the steering tables, and the last step's selection."""
    *_, last, now = map(FrontEnd(microphones, RATE), np.split(audio.T, len(audio) // 1024, axis=1))
    tables = steering(microphones, FREQUENCIES)
    return last, now, tables, selection.BinSelector(tables.edges, KEPT)(last, now)


def test_bin_selection_keeps_each_bands_onsets_and_blends_their_neighbours():
    last, now, tables, fast = selected(ring(6), recording(ring(6), [20, -100], seconds=0.64))
    power, stft = np.vstack([last.levels.power, now.levels.power]), np.concatenate([last.stft, now.stft], 1)
    units, kept = stft / np.linalg.norm(stft, axis=0), []
    for low, high in zip(tables.edges, tables.edges[1:]):
        places = [(frame, index) for frame in range(FRAMES - 1, 2 * FRAMES - 1) for index in range(low, high)]
        places.sort(key=lambda at: power[at] - selection.ONSET * power[at[0] - 2 : at[0], at[1]].sum())
        kept += places[-KEPT:]
    assert fast.index.tolist() == [(frame - FRAMES + 1) * BINS + index for frame, index in kept]

    for (frame, index), vector in zip(kept, fast.vectors.T):
        blend = total = 0
        for later, higher in selection.NEIGHBOURS:
            unit = units[:, frame + later, index + higher]
            share = np.exp(min(power[frame + later, index + higher] - power[frame, index], selection.MOST_SHARE[later]))
            blend, total = blend + share * np.vdot(unit, units[:, frame, index]) * unit, total + share
        np.testing.assert_allclose(vector, blend / total, atol=1e-4)


def slow_fit(microphones, frequency, direction, values):
    k, centred = 2 * np.pi * frequency / 343, microphones - microphones.mean(0)
    coherence = [[np.sinc(k * np.linalg.norm(a - b) / np.pi) for a in centred] for b in centred]
    inverse, wave = np.linalg.inv(coherence + LOADING * np.eye(len(centred))), np.exp(1j * k * centred @ direction)
    return abs(wave.conj() @ inverse @ values) / np.sqrt(
        abs(wave.conj() @ inverse @ wave * (values.conj() @ inverse @ values))
    )


SOLID = 0.02 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
UPRIGHT = Rotation.from_euler("y", 75, degrees=True).apply(ring(6))


@pytest.mark.parametrize("microphones", [np.array(CROSS), ring(8), SOLID, UPRIGHT], ids=["4", "8", "solid", "upright"])
def test_the_srp_is_its_formula_and_finds_its_maximum(microphones):
    _, _, tables, bins = selected(microphones, recording(microphones, [35], elevations=[25], seconds=0.64))
    power, energy = Srp(tables, KEPT).steered_power(bins.vectors)
    found = Srp(tables, KEPT)(bins, np.ones((len(microphones), 1), np.complex64))
    errors = []
    for number in range(4 * KEPT, 10 * KEPT):  # below any aliases
        values, centre = bins.vectors[:, number], tables.frequencies[number // KEPT]
        for point in (0, 60, 101):
            expected = slow_fit(microphones, centre, tables.grid.vectors[:, point], values)
            assert np.sqrt(power[number, point] / energy[number]) == pytest.approx(expected, abs=1e-3)
        frequency, start = FREQUENCIES[bins.index[number] % BINS], np.radians([35, 25])
        best = minimize(lambda at, f=frequency, x=values: -slow_fit(microphones, f, unit_vectors(*at), x), start).x
        errors.append(np.arctan2(found.direction[1, number], found.direction[0, number]) - best[0])
    assert np.degrees(np.median(np.abs(errors))) < 1
