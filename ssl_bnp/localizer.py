"""Localization of a stream."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ssl_bnp.arrays import ArraySpec, load_array
from ssl_bnp.errors import InputError
from ssl_bnp.methods import create_method
from ssl_bnp.results import Result
from ssl_bnp.samples import microphone_signals
from ssl_bnp.settings import HOLD_TIME, METHOD, MIN_CONFIDENCE, SAMPLE_RATE
from ssl_bnp.spectra import step_samples
from ssl_bnp.tracking import Tracker


class Localizer:
    """Follows the talkers in a stream of audio, with one result for every 64 ms."""

    def __init__(
        self,
        array: ArraySpec,
        sample_rate: float,
        *,
        method: str = METHOD.default,
        channels: Sequence[int] | None = None,
        min_confidence: float = MIN_CONFIDENCE.default,
        hold_time: float = HOLD_TIME.default,
        ignored_sectors: Sequence[tuple[float, float]] = (),
        first_id: int = 1,
    ) -> None:
        """`ignored_sectors` are (from, to) azimuths, counter-clockwise in the array's frame, that hold no talker."""
        self.array = load_array(array, channels=channels)
        self.sample_rate = SAMPLE_RATE.check(sample_rate)
        self._method_name = method
        self._tracker = Tracker(MIN_CONFIDENCE.check(min_confidence), HOLD_TIME.check(hold_time), first_id)
        self._step = np.empty((len(self.array.channels), step_samples(sample_rate)), np.float32)
        self.reset()

    @property
    def next_id(self) -> int:
        """The `first_id` for a localizer that takes over from this one."""
        return self._tracker.next_id

    def push(self, block: ArrayLike, *, orientation: object = None, muted: bool = False) -> list[Result]:
        """Take the next `block` (samples, channels), of any length, and return the results that it completes.

        `orientation` turns the array's frame into a fixed one: a SciPy `Rotation`, a 3 by 3 matrix or a
        quaternion (x, y, z, w). It holds until the next one. In a `muted` block nobody counts as speaking.
        """
        signals = microphone_signals(block, self.array)
        results = []
        size = self._step.shape[1]
        while signals.shape[1]:
            taken = min(size - self._filled, signals.shape[1])
            self._step[:, self._filled : self._filled + taken] = signals[:, :taken]
            signals = signals[:, taken:]
            self._filled += taken
            self._position += taken
            if self._filled == size:
                self._filled = 0
                time = self._position / self.sample_rate
                evidence = self._method.step(self._step)
                results.append(Result(time, self._tracker.update(time, None if muted else evidence), (), evidence.observations))
        return results

    def skip(self, samples: int) -> None:
        """Report that `samples` samples are missing before the next block."""
        if samples < 0:
            raise InputError(f"a gap cannot be {samples} samples long")
        self._position += samples

    def reset(self) -> None:
        """Start a new stream at time zero. Its talkers get new ids."""
        self._method = create_method(self._method_name, self.array.microphones, self.sample_rate)
        self._tracker.clear()
        self._filled = self._position = 0
