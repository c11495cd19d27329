"""Whether each channel is a raw microphone that works, judged against the array's other channels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ssl_bnp.arrays.geometry import SPEED_OF_SOUND
from ssl_bnp.diagnosis import levels
from ssl_bnp.diagnosis.delays import Sound, correlations, cross_spectra
from ssl_bnp.frontend.polarity import opposed

_LEVEL_DB = 12.0  # raw microphones differ by a few
_LATENCY = 0.5  # m of sound beyond the array's width: 1.5 ms
_LEAST_ONSETS = 500
_USE_RAW = "use only raw channels (the channels option), or firmware that gives them"
INVERTED = ("its sign is reversed", "swap its two signal wires; until then, localization corrects it")


@dataclass(frozen=True)
class Fault:
    """What is wrong, and how to mend it."""

    kind: str
    channels: tuple[int, ...]  # of the device; empty where it is the whole array
    finding: str
    remedy: str


def channel_faults(signals: np.ndarray, sound: Sound, channels: list[int], width: float) -> list[Fault]:
    """The faults of `channels`, which are rows of `signals` and `sound`, of an array `width` metres wide."""
    faults: list[Fault] = []
    # A channel is named for its first fault, and then takes no part in judging the others.
    for test in (_dead, _duplicated, _timing, _level, _clipped):
        named = {channel for fault in faults for channel in fault.channels}
        rest = [channel for channel in channels if channel not in named]
        if len(rest) > 1:
            faults += test(signals, sound, rest, width)
    return faults


def _fault(kind: str, rows: list[int], chosen: ArrayLike, finding: str, remedy: str) -> Iterator[Fault]:
    """A fault of the `rows` that `chosen` indexes, if there are any."""
    if channels := np.array(rows)[np.asarray(chosen)].tolist() if np.size(chosen) else []:
        yield Fault(kind, tuple(channels), finding, remedy)


def _dead(signals: np.ndarray, sound: Sound, rows: list[int], width: float) -> Iterator[Fault]:
    dead = levels.dead(signals[rows])
    remedy = (
        "unmute the device, and check its gain in alsamixer"
        if len(dead) == len(rows)
        else "check its cable, its sound hole and its gain in alsamixer, and that a microphone is on it"
    )
    return _fault("dead", rows, dead, "silent, or far quieter than the others", remedy)


def _duplicated(signals: np.ndarray, sound: Sound, rows: list[int], width: float) -> Iterator[Fault]:
    pairs = levels.duplicated(signals[rows])
    for original in sorted({original for _, original in pairs}):
        yield from _fault(
            "duplicated",
            rows,
            [copy for copy, each in pairs if each == original],
            f"a copy of channel {rows[original]}",
            "record from the hardware device (hw:N,M): default, pulse and plughw fill missing channels with copies",
        )


def _clipped(signals: np.ndarray, sound: Sound, rows: list[int], width: float) -> Iterator[Fault]:
    remedy = "lower the capture gain in alsamixer, or move the array from loudspeakers and motors"
    return _fault("clipped", rows, levels.clipped(signals[rows]), "the peaks are cut off", remedy)


def _timing(signals: np.ndarray, sound: Sound, rows: list[int], width: float) -> Iterator[Fault]:
    phases, bins = sound.phases(rows)
    if len(bins) < _LEAST_ONSETS:
        return
    cross = cross_spectra(phases, bins, np.ones(len(bins)), len(sound.frequencies))
    curves, leads = correlations(cross, sound.frequencies, np.inf, lag_steps=2)
    others = ~np.eye(len(rows), dtype=bool)
    # As shares of a channel's likeness to itself. Magnitudes, so that an inverted channel is still alike.
    likeness = (np.abs(curves).max(axis=2) * others).max(axis=1) / curves.max()
    if np.median(likeness) < 0.2:
        return
    unrelated = likeness < 0.3 * np.median(likeness)
    lags = np.abs(leads[np.abs(curves).argmax(axis=2)])
    late = ((lags > 2 * width + _LATENCY).mean(axis=1) > 0.5 - 1e-9) & ~unrelated
    # Below a quarter wave across the array, any sound has the same sign at every microphone.
    low = sound.frequencies < SPEED_OF_SOUND / (4 * width)
    agreement = cross[:, :, low].real.sum(axis=2) / max(np.count_nonzero(low[bins]), _LEAST_ONSETS / 10)
    inverted, raw = np.zeros(len(rows), bool), np.flatnonzero(~unrelated & ~late)
    if len(raw) > 1:
        agreement = agreement[raw[:, None], raw]
        inverted[raw] = opposed(agreement) & (agreement.min(axis=1) < -0.4)
    finding = "does not hear what the others hear, so it is playback, processed or unconnected"
    yield from _fault("unrelated", rows, unrelated, finding, _USE_RAW)
    yield from _fault("processed", rows, late, "out of step by more than sound could be", _USE_RAW)
    yield from _fault("inverted", rows, inverted, *INVERTED)


def _level(signals: np.ndarray, sound: Sound, rows: list[int], width: float) -> Iterator[Fault]:
    band = (sound.frequencies > 300) & (sound.frequencies < 4000)
    power = np.array([(np.abs(sound.spectra[row][:, band]) ** 2).sum(axis=1) for row in rows], float)
    decibels = 10 * np.log10(power + 1e-12 * power.max() + 1e-300)
    typical = np.median(decibels, axis=0)
    quiet, loud = np.quantile(typical, [0.2, 0.9])
    in_speech = np.median((decibels - typical)[:, typical >= loud], axis=1)
    in_pauses = np.median((decibels - typical)[:, typical <= quiet], axis=1)
    gated = in_speech - in_pauses > _LEVEL_DB
    yield from _fault("processed", rows, gated, "its noise is suppressed between words", _USE_RAW)
    yield from _fault(
        "level",
        rows,
        (np.abs(in_speech) > _LEVEL_DB) & ~gated,
        f"over {_LEVEL_DB:g} dB louder or quieter than the others",
        f"give all channels one gain in alsamixer; if it is a processed channel, {_USE_RAW}",
    )
