"""Localization of a whole clip."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from ssl_bnp.arrays import ArraySpec, load_array
from ssl_bnp.errors import InputError
from ssl_bnp.methods import create_method
from ssl_bnp.results import Result, Speaker
from ssl_bnp.samples import microphone_signals
from ssl_bnp.settings import METHOD, MIN_CONFIDENCE, SAMPLE_RATE

SHORTEST_CLIP = 0.25  # s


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
    evidence = create_method(method, mic_array.microphones, sample_rate).clip(signals)
    talkers = [c for c in evidence.candidates if c.confidence >= min_confidence]
    speakers = tuple(
        Speaker(number, True, c.azimuth, c.azimuth_std, c.elevation, c.elevation_std, c.confidence, seconds)
        for number, c in enumerate(sorted(talkers, key=lambda c: -c.strength), 1)
    )
    dropped = tuple(mic_array.channels[index] for index in evidence.dropped)
    return Result(seconds, speakers, dropped, evidence.observations)
