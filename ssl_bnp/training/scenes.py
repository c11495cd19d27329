"""Random scenes, as the learned stages will see them, with their truth."""

from dataclasses import dataclass

import numpy as np

from ssl_bnp.layers import Layers
from ssl_bnp.loudness import FRAMES
from ssl_bnp.methods.steered_bins import BinFinder
from ssl_bnp.simulation.acoustics import diffuse_field, render_mixture
from ssl_bnp.spectra import Stft
from ssl_bnp.training import sounds
from ssl_bnp.training.rooms import PLACES, Site, random_site
from ssl_bnp.training.sounds import RATE

STEPS, STEP = 48, 1024
TALKERS = 5  # at most
FEATURE_UNIT = 1 / 24  # features are stored as bytes
_PER_ROOM = 6
_LEAD_IN = 8 * STEP  # so that a scene can start in the middle of things
_SAMPLES = _LEAD_IN + STEPS * STEP


@dataclass(frozen=True)
class Scene:
    features: np.ndarray  # (STEPS, picks, features) int8
    azimuth: np.ndarray  # (STEPS, picks)
    owner: np.ndarray  # (STEPS, picks): the talker who is loudest in the bin, or -1 for another sound
    azimuths: np.ndarray  # (1, TALKERS)
    elevations: np.ndarray  # (STEPS, TALKERS), NaN where the array cannot tell
    voiced: np.ndarray  # (STEPS, TALKERS)


@dataclass(frozen=True)
class Recording:
    microphones: np.ndarray
    audio: np.ndarray  # (mics, samples)
    dry: np.ndarray  # (sources, samples), the talkers first
    responses: np.ndarray  # (sources, mics, taps)
    noise: np.ndarray
    azimuths: np.ndarray  # (talkers,)
    elevations: np.ndarray
    voiced: np.ndarray  # (STEPS, TALKERS)


def room_scenes(
    seed: np.random.SeedSequence, corpus: sounds.Corpus, speech_weights: dict[str, np.ndarray], *, clean: bool
) -> list[Scene]:
    """A few scenes in one random room. `clean` ones have hardly any noise, and often no echo."""
    rng = np.random.default_rng(seed)
    room = random_site(rng, anechoic=clean and rng.random() < 0.6)
    diffuse = diffuse_field(rng, room.microphones, 2 * _SAMPLES, RATE)
    noise_gain = 10 ** rng.uniform(-4, -1.2) if clean else 1
    recordings = (_recording(rng, room, diffuse, noise_gain, corpus) for _ in range(_PER_ROOM))
    return [scene for recording in recordings if (scene := _scene(recording, speech_weights))]


def _turn(rng: np.random.Generator, taking_turns: bool) -> np.ndarray:
    """Which samples a talker speaks in."""
    time = np.arange(_SAMPLES)
    if not taking_turns or rng.random() < 0.25:
        return time >= 0
    start, length = rng.uniform(-1.5, 3.2) * RATE, rng.uniform(0.6, 3) * RATE
    inside = (time > start) & (time < start + length)
    return np.asarray(~inside if rng.random() < 0.25 else inside)


def _recording(
    rng: np.random.Generator, room: Site, diffuse: np.ndarray, noise_gain: float, corpus: sounds.Corpus
) -> Recording:
    is_line = not room.microphones[:, 0].any()
    talkers = rng.choice(TALKERS + 1, p=[0.13, 0.22, 0.25, 0.21, 0.17, 0.02])
    talkers = (talkers + 1) // 2 if is_line else talkers
    chances = [0.1, 0.75, 0.15] if talkers == 0 else [0.42, 0.52, 0.06] if talkers < 3 else [0.85, 0.15, 0]
    others = rng.choice(3, p=chances)
    places = rng.permutation(PLACES)[: talkers + others]

    taking_turns, spread = rng.random() < 0.4, rng.choice([1, 3, 3, 4, 7])
    dry = np.zeros((len(places), _SAMPLES), np.float32)
    voiced = np.zeros((STEPS, TALKERS), bool)
    for talker in range(talkers):
        signal = sounds.speech(rng, corpus, _SAMPLES)
        power = np.mean(signal.reshape(-1, STEP) ** 2, 1)
        dry[talker] = signal * _turn(rng, taking_turns)
        spoken = np.mean(dry[talker, _LEAD_IN:].reshape(-1, STEP) ** 2, 1)
        voiced[:, talker] = spoken > np.quantile(power, 0.9) * 10**-2.5
        dry[talker] *= 10 ** (rng.uniform(-spread, spread) / 20)
    for other in range(talkers, len(places)):
        signal = sounds.other_sound(rng, corpus, _SAMPLES) * _turn(rng, rng.random() < 0.25)
        dry[other] = signal * 10 ** (rng.uniform(-13, 4) / 20)
    if rng.random() < 0.5:
        dry[:, :_LEAD_IN] = 0

    responses = room.responses[places]
    noise = noise_gain * _background(rng, diffuse)
    audio = noise + render_mixture(dry, responses)[:, _LEAD_IN:] if len(places) else noise
    azimuths, elevations = room.azimuths[places[:talkers]], room.elevations[places[:talkers]]
    elevations = elevations + (np.nan if is_line else 0)
    return Recording(room.microphones, _recorded(rng, audio), dry, responses, noise, azimuths, elevations, voiced)


def _scene(recording: Recording, speech_weights: dict[str, np.ndarray]) -> Scene | None:
    finder = BinFinder(recording.microphones, RATE, Layers(speech_weights))
    steps = [finder(step) for step in np.split(recording.audio, STEPS, 1)]
    found = [bins for bins in steps if bins]
    if len(found) < STEPS:
        return None
    frame, bins = np.array([each.frame for each in found]), np.array([each.bin for each in found])

    sources = zip(recording.dry[:, None], recording.responses[:, None, :1])
    alone = [render_mixture(dry, response)[0, _LEAD_IN:] for dry, response in sources]
    spectra = Stft(RATE, frames_per_step=FRAMES)(np.array([*alone, 0.5 * recording.noise[0]], np.float32))
    owner = np.abs(spectra[:, (FRAMES * np.arange(STEPS)[:, None] + frame - 1).clip(0), bins]).argmax(0)
    features = np.array([each.features for each in found]) / FEATURE_UNIT
    talkers = len(recording.azimuths)
    padding = 0, TALKERS - talkers
    return Scene(
        np.rint(features).clip(-127, 127).astype(np.int8, order="C"),
        np.array([each.azimuth for each in found], np.float32),
        np.where(owner < talkers, owner, -1).astype(np.int8),
        np.pad(recording.azimuths, padding).astype(np.float32)[None],
        np.tile(np.pad(recording.elevations, padding), (STEPS, 1)).astype(np.float32),
        recording.voiced,
    )


def _background(rng: np.random.Generator, diffuse: np.ndarray) -> np.ndarray:
    """The room's own noise and the microphones', against a talker of unit power."""
    start, samples = rng.integers(_SAMPLES), STEPS * STEP
    room = sounds.coloured(rng, diffuse[:, start : start + samples], 2, slope=rng.choice([0, 1, 1, 1, 2]))
    own = rng.standard_normal(room.shape, np.float32)
    noisy = rng.choice(3, p=[0.62, 0.13, 0.25])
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
