"""Trains the second opinion on a clip's peaks, from the peaks of new scenes."""

import numpy as np
import torch

from ssl_bnp.angles import wrap
from ssl_bnp.methods.steered import SteeredMethod
from ssl_bnp.methods.steered_voices import revised_log_odds
from ssl_bnp.training.presence import FEWEST_STEPS
from ssl_bnp.training.scenes import STEP, STEPS, room_recordings
from ssl_bnp.training.sounds import RATE, Corpus
from ssl_bnp.training.torch_layers import TorchLayers, fit

_MATCH = np.radians(15)
_BATCH = 512


def judged_peaks(
    seed: np.random.SeedSequence, corpus: Corpus, weights: dict[str, np.ndarray], count: int, clean: bool = False
) -> list[np.ndarray]:
    """For each peak of `count` clips in one room: its features, then whether it is a talker."""
    rng, rows = np.random.default_rng(seed), []
    # The networks before this one have heard every training sound, and are fooled more often by new ones.
    # Extra scenes with a rival make up for that.
    for recording in room_recordings(rng, corpus, count, clean, rivalled=count // 2):
        steps = rng.integers(STEPS // 3, STEPS + 1)
        method = SteeredMethod(recording.microphones, RATE, weights)
        if window := method.hear_window(recording.audio[:, : steps * STEP]):
            heard = recording.voiced[:steps, : len(recording.azimuths)].sum(0)
            unfound = heard > 0
            for azimuth, features in sorted(zip(window.peaks, window.voices), key=lambda peak: -peak[1][0]):
                errors = np.where(unfound, np.abs(wrap(recording.azimuths - azimuth)), np.inf)
                if errors.min(initial=np.inf) > _MATCH:
                    rows.append(np.append(features, 0))
                    continue
                unfound[errors.argmin()] = False
                if heard[errors.argmin()] >= FEWEST_STEPS:
                    rows.append(np.append(features, 1))
    return rows


def train_voices(rng: np.random.Generator, peaks: list[np.ndarray], updates: int) -> dict[str, np.ndarray]:
    net, table = TorchLayers(), torch.tensor(np.array(peaks), dtype=torch.float32)

    def loss() -> torch.Tensor:
        batch = table[rng.integers(len(table), size=_BATCH)]
        error = torch.nn.functional.binary_cross_entropy_with_logits(revised_log_odds(net, batch[:, :-1]), batch[:, -1])
        return error + 2e-4 * sum(weight.square().sum() for weight in net.parameters.values())

    fit(net, loss, updates, rate=0.02, label="voice check")
    return net.arrays()
