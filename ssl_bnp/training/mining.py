"""Hard negative mining: most other sounds are soon told from speech, so training seeks out the rest."""

from collections.abc import Mapping

import numpy as np
import torch

from ssl_bnp.frontend.noise_floor import Levels, NoiseFloor
from ssl_bnp.frontend.stft import BINS, FRAMES, Stft, step_samples
from ssl_bnp.networks.vad import VadInput, VadOutput, vad, vad_input
from ssl_bnp.training.corpus import Corpus, other_sound
from ssl_bnp.training.signals import RATE
from ssl_bnp.training.torch_layers import TorchLayers

_JUDGED_STEPS = 24  # of each sound


def run_vad(net: TorchLayers, power: np.ndarray) -> tuple[VadOutput, Levels]:
    """On a batch of streams, whose `power` has shape (steps, streams, FRAMES, BINS)."""
    steps = ((step.power, step.floor, step.level) for step in map(NoiseFloor(), power))
    log_power, floor, level = map(np.stack, zip(*steps))
    levels = Levels(log_power, floor, level)
    return vad(net, VadInput(*map(torch.from_numpy, vad_input(levels)))), levels


def speech_likeness(
    sounds: list[np.ndarray], parameters: Mapping[str, np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """The highest log-odds of speech that a VAD gives the beginning of each of `sounds`."""
    size = step_samples(RATE)
    audio = np.array([np.pad(sound, (3 * size, 0))[: _JUDGED_STEPS * size] for sound in sounds], np.float32)
    power = np.abs(Stft(RATE)(audio + 0.05 * rng.standard_normal(audio.shape[1], np.float32))) ** 2
    outputs, _ = run_vad(
        TorchLayers(parameters=parameters), power.reshape(len(sounds), -1, FRAMES, BINS).swapaxes(0, 1)
    )
    return np.asarray(outputs.step[:, :, 0, 1].amax(0).numpy())


def hard_sounds(
    rng: np.random.Generator, corpus: Corpus, count: int, samples: int, parameters: Mapping[str, np.ndarray] | None
) -> list[np.ndarray]:
    """`count` other sounds: of three times as many, mostly those that a VAD's `parameters` take for speech."""
    if parameters is None:
        return [other_sound(rng, corpus, samples) for _ in range(count)]
    sounds = [other_sound(rng, corpus, samples) for _ in range(3 * count)]
    hardness = speech_likeness(sounds, parameters, rng) + 99 * (rng.random(len(sounds)) < 0.1)
    return [sounds[index] for index in rng.permutation(np.argsort(hardness)[-count:])]
