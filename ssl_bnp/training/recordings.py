"""Random recordings of talkers and other sounds in a room, with their truth."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ssl_bnp.methods.steered.bins import SLICE_STEPS
from ssl_bnp.simulation.acoustics import diffuse_field, render_mixture
from ssl_bnp.training import sounds
from ssl_bnp.training.rooms import PLACES, Site, random_site
from ssl_bnp.training.sounds import RATE

STEP = 1024
TALKERS, SOURCES = 5, 7  # at most
_SLICE = SLICE_STEPS * STEP
_LONGEST = 32  # slices
_LEAD_IN = 6 * STEP  # so that a recording can start in the middle of things


@dataclass(frozen=True)
class Plan:
    """What is recorded in each room."""

    recordings: int
    slices: dict[int, float]  # lengths and their chances
    steepest: float  # degrees of elevation


CLIPS = Plan(12, {2: 0.02, 4: 0.05, 8: 0.3, 12: 0.06, 16: 0.3, 24: 0.2, _LONGEST: 0.07}, steepest=65)
STREAMS = Plan(6, {24: 1}, steepest=90)


@dataclass(frozen=True)
class Recording:
    microphones: np.ndarray
    audio: np.ndarray  # (mics, samples)
    alone: np.ndarray  # (sources + 1, samples) at one microphone: the talkers, other sounds, then the noise
    azimuths: np.ndarray  # (sources,)
    elevations: np.ndarray  # (talkers,), NaN where the array cannot tell
    voiced: np.ndarray  # (steps, TALKERS)


def room_recordings(rng: np.random.Generator, corpus: sounds.Corpus, plan: Plan) -> Iterator[Recording]:
    """A few recordings in one random room. Some rooms have hardly any noise, and often no echo."""
    clean = rng.random() < 0.06
    room = random_site(rng, anechoic=clean and rng.random() < 0.6, steepest=plan.steepest)
    diffuse = diffuse_field(rng, room.microphones, (_LONGEST + 16) * _SLICE, RATE)
    noise_gain = 10 ** rng.uniform(-4, -1.2) if clean else 1
    for slices in rng.choice(list(plan.slices), plan.recordings, p=list(plan.slices.values())):
        samples = slices * _SLICE - rng.integers(_SLICE)
        yield _recording(rng, room, noise_gain * _background(rng, diffuse, samples), corpus)


def _turn(rng: np.random.Generator, samples: int, taking_turns: bool) -> np.ndarray:
    """Which samples a talker speaks in."""
    time = np.arange(samples)
    if not taking_turns or rng.random() < 0.25:
        return time >= 0
    start, length = rng.uniform(-0.4, 0.9) * samples, rng.uniform(0.6, 3) * RATE
    inside = (time > start) & (time < start + length)
    return np.asarray(~inside if rng.random() < 0.25 else inside)


def _recording(rng: np.random.Generator, room: Site, noise: np.ndarray, corpus: sounds.Corpus) -> Recording:
    is_line = not room.microphones[:, 0].any()
    talkers = rng.choice(TALKERS + 1, p=[0.1, 0.19, 0.23, 0.23, 0.23, 0.02])
    talkers = (talkers + 1) // 2 if is_line else talkers
    chances = [0.1, 0.75, 0.15] if talkers == 0 else [0.36, 0.58, 0.06] if talkers < 3 else [0.88, 0.12, 0]
    others = rng.choice(3, p=chances)
    places = rng.permutation(PLACES)[: talkers + others]

    steps = math.ceil(noise.shape[1] / STEP)
    samples, span = _LEAD_IN + steps * STEP, slice(_LEAD_IN, _LEAD_IN + noise.shape[1])
    # Short recordings have little time for turns.
    taking_turns, spread = rng.random() < min(steps / 90, 0.5), rng.choice([1, 1, 3, 3, 4, 7])
    dry = np.zeros((len(places), samples), np.float32)
    voiced = np.zeros((steps, TALKERS), bool)
    for talker in range(talkers):
        signal = sounds.speech(rng, corpus, samples)
        power = np.mean(signal.reshape(-1, STEP) ** 2, 1)
        dry[talker] = signal * _turn(rng, samples, taking_turns)
        spoken = np.mean(dry[talker, _LEAD_IN:].reshape(-1, STEP) ** 2, 1)
        voiced[:, talker] = spoken > np.quantile(power, 0.9) * 10**-2.5
        dry[talker] *= 10 ** (rng.uniform(-spread, spread) / 20)
    for other in range(talkers, len(places)):
        signal = sounds.other_sound(rng, corpus, samples) * _turn(rng, samples, rng.random() < 0.25)
        dry[other] = signal * 10 ** (rng.uniform(-13, 4) / 20)
    if rng.random() < 0.5:
        dry[:, :_LEAD_IN] = 0

    responses = room.responses[places]
    audio = noise + render_mixture(dry, responses)[:, span] if len(places) else noise
    alone = [render_mixture(signal[None], response[None, :1])[0, span] for signal, response in zip(dry, responses)]
    azimuths, elevations = room.azimuths[places], room.elevations[places[:talkers]]
    elevations = elevations + (np.nan if is_line else 0)
    sources = np.array([*alone, 0.5 * noise[0]], np.float32)
    return Recording(room.microphones, _recorded(rng, audio), sources, azimuths, elevations, voiced)


def _background(rng: np.random.Generator, diffuse: np.ndarray, samples: int) -> np.ndarray:
    """The room's own noise and the microphones', against a talker of unit power."""
    start = rng.integers(diffuse.shape[1] - samples)
    room = sounds.coloured(rng, diffuse[:, start : start + samples], 2, slope=rng.choice([0, 1, 1, 1, 2]))
    own = rng.standard_normal(room.shape, np.float32)
    noisy = rng.choice(3, p=[0.67, 0.1, 0.23])
    room_db = rng.uniform(-10, 2) if noisy == 1 else rng.uniform(-35, -6)
    own_db = rng.uniform(-12, 4 + 3 * np.log(len(own) / 6)) if noisy == 2 else rng.uniform(-45, -15)
    return np.asarray(room * 10 ** (room_db / 20) + own * 10 ** (own_db / 20), np.float32)


def _recorded(rng: np.random.Generator, audio: np.ndarray) -> np.ndarray:
    """Unequal gains, and now and then clipping."""
    audio = audio * 10 ** (rng.normal(0, rng.uniform(0, 2), (len(audio), 1)) / 20)
    if rng.random() < 0.06:
        limit = np.quantile(np.abs(audio[0]), rng.uniform(0.93, 0.998))
        audio = audio.clip(-limit, limit)
    return audio.astype(np.float32)
