"""The building blocks of the networks, in NumPy.

Each network is written once, as calls on a `Layers`. Channels lie on a tensor's last axis. `Layers` takes one step
of a stream, which has no axis for time. Training swaps in a PyTorch subclass, whose tensors start with an axis for
time and one for the batch.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

Tensor = Any  # a NumPy array here, a PyTorch tensor in training

SLOWEST_RATE = 0.01  # of a gated memory, for each step; so it forgets within the length of a training stream
_NEARLY_ZERO = 1e-12  # memories of zero would decay to subnormal numbers, which are slow


class Layers:
    """Named parameters, and the memory of one stream. A layer's `width` and `start` shape it in training."""

    xp: Any = np

    def __init__(self, parameters: Mapping[str, Tensor]) -> None:
        self.parameters = parameters
        self._memory: dict[str, Tensor] = {}

    def dense(self, name: str, x: Tensor, width: int) -> Tensor:
        """`width` outputs from the last axis of `x`, without a bias."""
        return x.dot(self.parameters[name])

    def linear(self, name: str, x: Tensor, width: int, start: float | Sequence[float] = 0) -> Tensor:
        """With a bias, which training begins at `start`."""
        y = x.dot(self.parameters[name])
        y += self.parameters[name + ".bias"]
        return y

    def embedding(self, name: str, rows: int, width: int) -> Tensor:
        """A learned vector for each row."""
        return self.parameters[name]

    def relu(self, x: Tensor) -> Tensor:
        return np.maximum(x, _NEARLY_ZERO)

    def sigmoid(self, x: Tensor) -> Tensor:
        """The logistic function of 2 x, by way of tanh, which NumPy has vectorised."""
        return np.tanh(x) * 0.5 + 0.5

    def join(self, parts: Sequence[Tensor]) -> Tensor:
        return np.concatenate(parts, -1)

    def gather(self, x: Tensor, neighbours: np.ndarray) -> Tensor:
        """For each row of `x` (..., rows, channels), the channels of its `neighbours` (rows, taps) side by side."""
        return x.take(neighbours, -2).reshape(len(neighbours), -1)

    def max_pool(self, x: Tensor) -> Tensor:
        """Each channel's largest value in any row."""
        return np.maximum.reduce(x, -2, keepdims=True)

    def smooth(self, name: str, x: Tensor, rate: Tensor) -> Tensor:
        """Exponential smoothing from zero: h[t] = h[t - 1] + rate (x[t] - h[t - 1])."""
        last = self._memory.get(name)
        now = self._memory[name] = rate * x if last is None else last + rate * (x - last)
        return now

    def peak_hold(self, name: str, x: Tensor, decay: float) -> Tensor:
        """h[t] = max(x[t], h[t - 1] - decay)."""
        last = self._memory.get(name)
        now = self._memory[name] = x if last is None else np.maximum(x, last - decay)
        return now

    def gated(self, name: str, x: Tensor, width: int) -> Tensor:
        """A memory whose input says where it moves and how fast (minGRU; Feng et al., 2024)."""
        rate = self.xp.tanh(self.linear(name + ".rate", x, width, start=-0.5))
        return self.smooth(name, self.dense(name, x, width), self.rate_of(rate))

    def rate_of(self, tanh: Tensor) -> Tensor:
        """From `SLOWEST_RATE` to one."""
        return tanh * ((1 - SLOWEST_RATE) / 2) + (1 + SLOWEST_RATE) / 2
