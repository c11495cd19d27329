"""Faults that show in the samples themselves. `signals` have the shape (channels, samples)."""

import numpy as np

_DEAD = 10 ** (-18 / 10)  # of the typical channel's power
_CLIPPED_SHARE = 0.0005  # of the samples
_SAME = 1e-5  # of a channel's power that is not in its copy; a microphone's own noise is more


def _changes(signals: np.ndarray) -> np.ndarray:
    """Differences between samples, which leave out a DC offset and most hum."""
    return np.diff(signals, axis=1)


def dead(signals: np.ndarray) -> list[int]:
    """The channels that are constant, or far quieter than the typical one that is not."""
    power = _changes(signals).var(axis=1)
    heard = np.sort(power[power > 1e-6 * power.max()])
    # The lower of two middle ones, so that loud, processed channels do not make the raw ones look dead.
    typical = heard[(len(heard) - 1) // 2 if len(heard) > 2 else -1] if len(heard) else 0.0
    return [int(row) for row in np.flatnonzero(power <= _DEAD * typical)]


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
    for start in range(0, signals.shape[1], 2**14):
        changes = _changes(signals[:, start : start + 2**14]).astype(float)
        products += changes @ changes.T
    power = products.diagonal()
    same = np.tril(products**2 > (1 - _SAME) * np.outer(power, power), -1)
    return [(int(row), int(same[row].argmax())) for row in np.flatnonzero(same.any(axis=1))]
