"""A box room with an array in it, for many trials at the cost of one."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ssl_bnp.arrays.geometry import SPEED_OF_SOUND
from ssl_bnp.simulation.acoustics import render_mixture, room_responses, with_diffuse_tail


def shortest_rt60(size: ArrayLike) -> float:
    """Sabine's reverberation time of a room whose walls absorb everything."""
    lengths = np.asarray(size, float)
    return float(12 * math.log(10) / (SPEED_OF_SOUND * np.sum(1 / lengths)))


class Room:
    """Positions are metres from a corner. An `rt60` of zero is a room without echoes."""

    def __init__(
        self, size: ArrayLike, rt60: float, microphones: np.ndarray, sample_rate: int, *, max_order: int = 20
    ) -> None:
        """Reflections up to `max_order` are images; later ones are a diffuse tail that decays with `rt60`."""
        self.size, self.microphones, self.sample_rate = np.asarray(size, float), microphones, sample_rate
        self._max_order = max_order if rt60 else 0
        # Without echoes, this only has to make the responses long enough for the direct sound.
        self._rt60 = rt60 or max(2 * shortest_rt60(size), float(np.linalg.norm(self.size)) / SPEED_OF_SOUND)
        self._responses: dict[tuple[float, ...], np.ndarray] = {}

    def images(self, position: ArrayLike, order: int) -> np.ndarray:
        """Responses (mics, taps) of the direct sound and of reflections up to `order`."""
        order = min(order, self._max_order)
        return room_responses(self.size, self._rt60, self.microphones, position, self.sample_rate, max_order=order)

    def responses(self, position: ArrayLike) -> np.ndarray:
        """Whole responses (mics, taps) from `position`, computed once."""
        point = np.asarray(position, float)
        key = tuple(point)
        if key not in self._responses:
            responses = self.images(point, self._max_order)
            if self._max_order:
                # Until then, no image of a higher order can have arrived.
                complete = (self._max_order - 2) / np.linalg.norm(1 / self.size) / SPEED_OF_SOUND
                direct = np.linalg.norm(point - self.microphones[0]) / SPEED_OF_SOUND
                rng = np.random.default_rng((1000 * point).astype(int))
                start = float(max(complete, direct + 0.03))
                responses = with_diffuse_tail(
                    rng, responses, self.microphones, self.sample_rate, start=start, rt60=self._rt60
                )
            self._responses[key] = responses
        return self._responses[key]

    def record(self, signals: ArrayLike, positions: Sequence[ArrayLike]) -> np.ndarray:
        """What the microphones hear, (mics, samples), of `signals` (sources, samples) at `positions`."""
        return render_mixture(np.asarray(signals, np.float32), np.array([self.responses(p) for p in positions]))
