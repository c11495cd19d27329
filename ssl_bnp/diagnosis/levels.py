"""Faults that show in the samples themselves. `signals` have the shape (channels, samples)."""

from collections.abc import Iterator

import numpy as np
from scipy import fft

from ssl_bnp.frontend.health import LOST, is_faint

_CLIPPED_SHARE = 0.0005  # of the samples
_SAME = 1e-5  # of a channel's power that is not in its copy; a microphone's own noise is more
_SAME_SPECTRUM = 2e-3  # of its power, by which its magnitudes differ from another's; a room makes it far more
_BLOCK = 2**14  # samples


def _changes(signals: np.ndarray) -> np.ndarray:
    """Differences between samples, which leave out a DC offset and most hum."""
    return np.diff(signals, axis=1)


def dead(signals: np.ndarray) -> list[int]:
    """The channels that are constant, or far quieter than the typical one that is not."""
    power = _changes(signals).var(axis=1)
    heard = np.sort(power[power > 1e-6 * power.max()])
    # The lower of two middle ones, so that loud, processed channels do not make the raw ones look dead.
    typical = heard[(len(heard) - 1) // 2 if len(heard) > 2 else -1] if len(heard) else 0.0
    return [int(row) for row in np.flatnonzero(power <= typical / LOST)]


def clipped(signals: np.ndarray) -> list[int]:
    """The channels whose samples pile up at their highest or lowest value, at whatever level that is."""

    def piles_up(signal: np.ndarray) -> bool:
        peak = signal.max()
        at_peak = int(np.count_nonzero(signal >= 0.99 * peak))
        just_below = int(np.count_nonzero(signal >= 0.9 * peak)) - at_peak
        # A faint signal has only a few values, and none just below its peak.
        is_fine_grained = just_below > 0 or peak > 0.5
        return bool(is_fine_grained and at_peak > max(just_below, _CLIPPED_SHARE * len(signal), 8))

    centred = (signal - signal.mean() for signal in signals)
    return [row for row, signal in enumerate(centred) if piles_up(signal) or piles_up(-signal)]


def duplicated(signals: np.ndarray) -> list[tuple[int, int]]:
    """(channel, the earlier one that it copies, at any gain)."""
    products = np.zeros((len(signals), len(signals)))
    for changes in _blocks(signals):
        products += changes @ changes.T
    same = np.tril(_alike(products, _SAME), -1)
    pairs = [(int(row), int(same[row].argmax())) for row in np.flatnonzero(same.any(axis=1))]
    # A simulated wave without noise or echoes is the same at microphones that it reaches together.
    return [] if 0 < len(pairs) < len(signals) - 1 and (is_faint(signals) or _differ_only_in_delay(signals)) else pairs


def _blocks(signals: np.ndarray) -> Iterator[np.ndarray]:
    for start in range(0, signals.shape[1] - 1, _BLOCK):
        yield _changes(signals[:, start : start + _BLOCK]).astype(float)


def _differ_only_in_delay(signals: np.ndarray) -> bool:
    products = np.zeros((len(signals), len(signals)))
    for changes in _blocks(signals):
        magnitudes = np.abs(fft.rfft(changes * np.hanning(changes.shape[1])))
        products += magnitudes @ magnitudes.T
    return bool(_alike(products, _SAME_SPECTRUM).all())


def _alike(products: np.ndarray, most_different: float) -> np.ndarray:
    """Which rows are equal but for a gain and this share of their power, by their inner `products`."""
    return np.asarray(products**2 > (1 - most_different) * np.outer(products.diagonal(), products.diagonal()))
