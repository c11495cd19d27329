"""Fits the `Calibration` of steps and of clips, on scenes that no network was trained on."""

import math

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit

from ssl_bnp.angles import wrap
from ssl_bnp.methods.steered import windows
from ssl_bnp.methods.steered.peaks import Calibration, Peak
from ssl_bnp.methods.steered.stream import step_map, step_peaks
from ssl_bnp.networks.cells import CELL
from ssl_bnp.networks.layers import Layers
from ssl_bnp.networks.model_file import Model
from ssl_bnp.networks.presence import as_map
from ssl_bnp.training import losses
from ssl_bnp.training.batches import in_order
from ssl_bnp.training.curriculum import SECOND
from ssl_bnp.training.hindsight import presence_in
from ssl_bnp.training.presence import run_presence
from ssl_bnp.training.recordings import SHORT, TALKERS
from ssl_bnp.training.scenes import Scene
from ssl_bnp.training.torch_layers import TorchLayers

_SHIFTS = np.arange(-2, 2.1, 0.125)  # of the log-odds of existence that are tried

Outcome = tuple[float, float]  # a peak's log-odds, and its error in deviations: NaN if it is at no talker


def calibrate(scenes: list[Scene], model: Model, rng: np.random.Generator) -> dict[str, np.ndarray]:
    of_steps: list[Outcome] = []
    of_clips: list[Outcome] = []
    for scene in scenes:
        net, voiced, azimuths = Layers(model), torch.from_numpy(scene.voiced), scene.azimuths[0, :TALKERS]
        steps = [step_map(net, *each) for each in zip(scene.azimuth.astype(np.float32), scene.features * scene.unit)]
        for step, speaking in zip(steps, losses.speaking_now(voiced[:, None])[:, 0].numpy()):
            of_steps += _outcomes(step_peaks(step), azimuths[speaking > 0])
        present = presence_in(voiced, slice(0, SHORT)).numpy()
        of_clips += _outcomes(windows.refined(*windows.window_peaks(net, steps[:SHORT])), azimuths[present > 0])
    live = _fitted(of_steps)._replace(existence_shift=_existence_shift(scenes, model, rng))
    return {"calibration.step": np.array(live), "calibration.clip": np.array(_fitted(of_clips))}


def _outcomes(peaks: list[Peak], talkers: np.ndarray) -> list[Outcome]:
    """Each talker goes to the surest peak near them."""
    outcomes, free = [], talkers.tolist()
    for peak in sorted((peak for peak in peaks if not peak.is_overhead), key=lambda peak: -peak.values.speaking):
        error, talker = min(((abs(wrap(peak.azimuth - each)) / CELL, each) for each in free), default=(math.inf, 0))
        if error < losses.MATCH:
            free.remove(talker)
        deviations = error / math.exp(peak.values.log_azimuth_std) if error < losses.MATCH else math.nan
        outcomes.append((peak.values.speaking, deviations))
    return outcomes


def _fitted(outcomes: list[Outcome]) -> Calibration:
    """Platt scaling of the log-odds, and deviations of which two cover 95% of the errors."""
    log_odds, errors = np.reshape(outcomes, (-1, 2)).T
    signs = np.where(np.isnan(errors), 1, -1)

    def loss(line: np.ndarray) -> float:
        """With a weak pull toward no change, for when there are few outcomes."""
        return float(np.logaddexp(0, signs * (line[0] * log_odds + line[1])).sum() + np.sum((line - [1, 0]) ** 2))

    scale, shift = minimize(loss, [1, 0]).x
    return Calibration(scale, shift, 0, float(np.nanquantile(np.r_[errors[log_odds > 0], 2], 0.95)) / 2)


def _existence_shift(scenes: list[Scene], model: Model, rng: np.random.Generator) -> float:
    """The one at which ghosts and talkers without an id cost least."""
    net, costs = TorchLayers(parameters=model), np.zeros(len(_SHIFTS))
    for batch in in_order(rng, scenes):
        found = as_map(run_presence(net, batch)[2].unbind(-1))
        peaks, where = losses.peaks_of(found.heat), losses.places(batch.azimuths, batch.elevations)
        ghost_costs = losses.ghost_costs(batch, SECOND).numpy()
        for index, shift in enumerate(_SHIFTS):
            born = losses.births(found._replace(existence=found.existence + shift), peaks, where, batch.voiced)
            # A soft count, whose least value does not hang on single scenes.
            ghosts, misses = expit(3 * born.ghosts.numpy()), expit(-3 * born.talkers.numpy()) * born.due.numpy()
            costs[index] += (ghost_costs * ghosts).sum() + misses.sum()
    return float(_SHIFTS[costs.argmin()])
