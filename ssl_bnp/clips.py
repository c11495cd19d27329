"""Localization of a whole clip."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ssl_bnp.arrays.loading import ArraySpec, load_array
from ssl_bnp.errors import InputError
from ssl_bnp.frontend.front_end import FrontEnd, Spectra
from ssl_bnp.frontend.samples import microphone_signals
from ssl_bnp.frontend.stft import step_samples
from ssl_bnp.methods import create_method
from ssl_bnp.results import Result, Speaker
from ssl_bnp.settings import METHOD, MIN_CONFIDENCE, SAMPLE_RATE

SHORTEST_CLIP = 0.25  # s


def clip_spectra(front_end: FrontEnd, signals: np.ndarray, sample_rate: float) -> Iterator[Spectra | None]:
    """Each step of `signals` (mics, samples). The last is filled from the start: silence would pass for the floor."""
    size = step_samples(sample_rate)
    for start in range(0, signals.shape[1], size):
        step = signals[:, start : start + size]
        yield front_end(np.concatenate([step, signals[:, : size - step.shape[1]]], 1))


def localize(
    audio: ArrayLike,
    sample_rate: float,
    array: ArraySpec,
    *,
    method: str = METHOD.default,
    channels: Sequence[int] | None = None,
    min_confidence: float = MIN_CONFIDENCE.default,
) -> Result:
    """Everyone who speaks at some time in `audio`, of shape (samples, channels), strongest first."""
    mic_array = load_array(array, channels=channels)
    MIN_CONFIDENCE.check(min_confidence)
    signals = microphone_signals(audio, mic_array)
    seconds = signals.shape[1] / SAMPLE_RATE.check(sample_rate)
    if seconds < SHORTEST_CLIP:
        raise InputError(f"the audio lasts {seconds:.3f} s; at least {SHORTEST_CLIP} s is needed")
    front_end = FrontEnd(mic_array.microphones, sample_rate)
    ever_dropped: set[int] = set()

    def steps() -> Iterator[Spectra]:
        for spectra in clip_spectra(front_end, signals, sample_rate):
            ever_dropped.update(front_end.status.dropped)
            if spectra:
                yield spectra

    evidence = create_method(method, mic_array.microphones, sample_rate).clip(steps())
    status = front_end.status
    talkers = [c for c in evidence.candidates if c.confidence >= min_confidence and not status.fault]
    speakers = tuple(
        Speaker(number, True, c.azimuth, c.azimuth_std, c.elevation, c.elevation_std, c.confidence, seconds)
        for number, c in enumerate(sorted(talkers, key=lambda c: -c.strength), 1)
    )
    dropped, inverted = mic_array.channels_of(sorted(ever_dropped)), mic_array.channels_of(status.inverted)
    return Result(seconds, speakers, dropped, evidence.observations, inverted, status.fault)
