"""An energy voice activity detector (VAD) over a minimum-statistics noise floor (after Martin, 2001).

    speech[step] = any over bands of (power[step, band] / min over nearby steps of power[., band] > SNR)

with a hangover. It stands before the papers' counting, which would find a talker in any noise.
"""

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

_BAND = 8  # bins
_SNR = 10.0  # a ratio of powers; steady noise stays under about 6
_FLOOR_REACH = 12  # steps to each side in which the noise floor is sought
_HANGOVER = 4  # steps to each side of a burst that are taken with it
MEMORY = _FLOOR_REACH + _HANGOVER + 1  # steps of a stream that decide its last one


def band_powers(spectra: np.ndarray, frames_per_step: int) -> np.ndarray:
    """Shape (steps, bands), of the sum of the microphones' `spectra` (mics, frames, bins)."""
    power = np.abs(spectra.sum(axis=0)) ** 2
    steps, bands = len(power) // frames_per_step, power.shape[1] // _BAND
    whole = power[: steps * frames_per_step, : bands * _BAND]
    return np.asarray(whole.reshape(steps, frames_per_step, bands, _BAND).sum(axis=(1, 3)))


def active_steps(powers: np.ndarray) -> np.ndarray:
    """Which steps of `powers` (steps, bands) lie near a burst."""
    noise_floor = minimum_filter1d(powers, 2 * _FLOOR_REACH + 1, axis=0, mode="nearest")
    bursts = (powers > _SNR * noise_floor).any(axis=1)
    return np.asarray(maximum_filter1d(bursts, 2 * _HANGOVER + 1, mode="nearest"))
