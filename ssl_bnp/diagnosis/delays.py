"""How much earlier each microphone hears a talker, measured without knowing where the microphones are."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from ssl_bnp.arrays.geometry import SPEED_OF_SOUND, distances, wavenumbers
from ssl_bnp.frontend.stft import Stft

_BAND = (300.0, 7000.0)  # Hz
_OVER_NOISE, _OVER_ECHO = 16.0, 6.0  # power over the noise floor, and over that of the frames before
_LAG_STEPS = 16  # to a sample at 16 kHz: 1.3 mm
_ROUNDS = 4
_GOOD_FIT = 0.85  # of a bin's phases to the delays
_LEAST_BINS, _LEAST_SHARE = 60, 0.1  # that fit, and their share of the onsets
_LEAST_HIGH_BINS = 10  # that fit above 1.5 kHz: at low frequencies any delays do


@dataclass(frozen=True)
class Sound:
    """Spectra (channels, frames, bins), and the (frames, bins) in which a sound arrives or fades."""

    spectra: np.ndarray
    frequencies: np.ndarray
    onsets: np.ndarray
    echoes: np.ndarray
    frame_rate: float

    @classmethod
    def of(cls, signals: np.ndarray, sample_rate: float, microphones: list[int]) -> "Sound":
        """Onsets are ahead of their echoes, and leave out fans. They are those of the rows `microphones`."""
        stft = Stft(sample_rate)
        spectra = stft(signals)
        power = np.median([np.abs(spectra[row]) ** 2 for row in microphones], axis=0)
        heard = power[power.any(axis=1)]  # digital silence is no noise floor
        floor = np.quantile(heard, 0.2, axis=0) if len(heard) else 0.0
        before = np.vstack([np.full_like(power[:3], np.inf), np.maximum(power[1:-2], power[:-3])])
        in_band = (stft.frequencies > _BAND[0]) & (stft.frequencies < _BAND[1])
        is_loud = (power > _OVER_NOISE * floor) & in_band
        onsets, echoes = is_loud & (power > _OVER_ECHO * before), is_loud & (2 * power < before)
        return cls(spectra, stft.frequencies, onsets, echoes, sample_rate / stft.hop)

    def phases(self, rows: list[int], frames: slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """Unit phasors (rows, onsets), and the bin of each onset, in rising order."""
        bins, times = np.nonzero(self.onsets[frames].T)
        values = np.array([self.spectra[row, frames][times, bins] for row in rows])
        return values / np.maximum(np.abs(values), 1e-30), bins


def cross_spectra(phases: np.ndarray, bins: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """Weighted sums of shape (rows, rows, size) over the onsets of each bin."""
    cross = np.zeros((len(phases), len(phases), size), np.complex64)
    edges = np.searchsorted(bins, np.arange(size + 1))
    for index in np.unique(bins):
        part = slice(edges[index], edges[index + 1])
        cross[:, :, index] = (phases[:, part] * weights[part]) @ phases[:, part].conj().T
    return cross


def correlations(
    cross: np.ndarray, frequencies: np.ndarray, reach: float, *, lag_steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Curves (rows, rows, leads) that peak at the first row's lead over the second, and those leads in m."""
    size = 2 * len(frequencies) * lag_steps
    step = SPEED_OF_SOUND / (frequencies[1] * size)
    last = int(min(reach / step, size // 2 - 1))
    steps = np.arange(-last, last + 1)
    return np.array([fft.irfft(row, size)[:, -steps] for row in cross]), step * steps


def measure_leads(sound: Sound, rows: list[int], width: float, frames: slice = slice(None)) -> np.ndarray | None:
    """Metres by which each of `rows` is nearer than their mean to the main talker, if one is clear.

    `width` is the array's as stated, which may be wrong. Each round trusts the bins that fit the last
    round's leads, which sheds echoes and other talkers.
    """
    phases, bins = sound.phases(rows, frames)
    if len(bins) < _LEAST_BINS:
        return None
    frequencies = sound.frequencies[bins]
    # Speech fills the low bins, which say least about a delay.
    even = (np.bincount(bins)[bins] + 1.0) ** -0.5
    weights, reach = even, 2.5 * width + 0.1
    for _ in range(_ROUNDS):
        cross = cross_spectra(phases, bins, weights, len(sound.frequencies))
        leads = _best_leads(*correlations(cross, sound.frequencies, reach, lag_steps=_LAG_STEPS))
        fit = np.abs((phases * np.exp(-1j * np.outer(leads, wavenumbers(frequencies)))).mean(axis=0)) ** 2
        weights = even * fit**4
    good = fit > _GOOD_FIT
    high = frequencies > 1500
    is_clear = good.sum() >= _LEAST_BINS and (good & high).sum() >= max(_LEAST_HIGH_BINS, _LEAST_SHARE * high.sum())
    return leads - leads.mean() if is_clear else None


def echo_scale(sound: Sound, rows: list[int], microphones: np.ndarray) -> float:
    """The array's size over its stated size, by how alike its microphones hear echoes from all sides.

    It is rough, but unlike a delay it does not shrink when the talker is overhead or the room rings.
    """
    spectra = (sound.spectra[rows] * sound.echoes).transpose(2, 0, 1).astype(complex)
    cross = (spectra @ spectra.conj().transpose(0, 2, 1)).real
    amplitude = np.sqrt(np.einsum("fii->fi", cross)) + 1e-100
    coherence = cross / amplitude[:, :, None] / amplitude[:, None]
    half_waves = 2 * sound.frequencies[:, None, None] * distances(microphones) / SPEED_OF_SOUND
    weights = sound.echoes.sum(axis=0)[:, None, None] * (half_waves < 1.5)
    scales = np.arange(0.1, 2, 0.05)
    return float(min(scales, key=lambda s: (weights * (coherence - np.sinc(s * half_waves)) ** 2).sum()))


def _best_leads(curves: np.ndarray, leads: np.ndarray) -> np.ndarray:
    """The leads that all pairs agree on most: from each row's own peaks, move one row at a time uphill."""
    count, _, size = curves.shape
    rows, middle = np.arange(count), size // 2
    padded = np.pad(curves, ((0, 0), (0, 0), (size, size)))
    padded[rows, rows] = 0

    def score(places: np.ndarray) -> float:
        return float(padded[rows[:, None], rows, size + middle + places[:, None] - places].sum())

    places = max((curves[:, row].argmax(axis=1) - middle for row in rows), key=score)
    for row in np.tile(rows, 3):
        choices = np.arange(-middle, middle + 1)
        places[row] = choices[padded[row, rows[:, None], size + middle + choices - places[:, None]].sum(0).argmax()]
    return np.asarray(leads[middle + places])
