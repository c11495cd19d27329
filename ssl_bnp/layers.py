"""The building blocks of the learned stages, in NumPy.

Each network is written once, as calls on a `Layers`. Training swaps in a PyTorch subclass. Tensors have
steps on their first axis and channels on their last; training puts its batch between them.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

Tensor = Any  # a NumPy array here, a PyTorch tensor in training

WEIGHTS_FILE = "learned.npz"
ONE_THREAD = 2**18  # multiplications; BLAS shares out larger products, which costs more CPU than it saves
_ZERO = np.float32(0)


@cache
def shipped_weights() -> dict[str, np.ndarray]:
    with (files("ssl_bnp.weights") / WEIGHTS_FILE).open("rb") as file, np.load(file) as stored:
        return {name: stored[name].astype(np.float32) for name in stored}


@cache
def _neighbours(cells: int, offsets: tuple[int, ...]) -> np.ndarray:
    return (np.arange(cells)[:, None] + offsets) % cells


@cache
def _row_starts(rows: int, length: int) -> np.ndarray:
    return np.arange(rows) * length


class Layers:
    """Named weights, and the memory of one stream."""

    xp: Any = np

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        self.weights = weights
        self.memory: dict[str, Tensor] = {}

    def linear(self, name: str, x: Tensor, width: int) -> Tensor:
        """`width` outputs from the last axis of `x`."""
        matrix = self.weights[name]
        if x.shape[-2] * matrix.size > ONE_THREAD:
            y = (x.reshape(-1, x.shape[-2] // 4, len(matrix)) @ matrix).reshape(*x.shape[:-1], width)
        else:
            y = x @ matrix
        y += self.weights[name + ".bias"]
        return y

    def relu(self, x: Tensor) -> Tensor:
        return np.maximum(x, _ZERO, out=x)

    def hidden(self, name: str, x: Tensor, width: int) -> Tensor:
        return self.relu(self.linear(name, x, width))

    def sigmoid(self, x: Tensor) -> Tensor:
        return 0.5 + 0.5 * self.xp.tanh(0.5 * x)

    def join(self, parts: Sequence[Tensor]) -> Tensor:
        return np.concatenate(parts, -1)

    def taps(self, x: Tensor, offsets: tuple[int, ...]) -> Tensor:
        """Each cell of a circle (the last axis but one) with the channels of the cells at `offsets`."""
        return x.take(_neighbours(x.shape[-2], offsets), -2).reshape(*x.shape[:-1], -1)

    def strongest(self, x: Tensor) -> Tensor:
        """Each channel's largest value around the circle."""
        return np.maximum.reduce(x, -2, keepdims=True)

    def scatter(self, values: Tensor, position: Tensor, cells: int) -> Tensor:
        """Sums of `values` (steps, bins, channels), each shared by the two cells around its `position`."""
        if len(values) > 1:
            return np.concatenate([self.scatter(v[None], p[None], cells) for v, p in zip(values, position)])
        floor = np.floor(position[0])
        share, first = position[0] - floor, floor.astype(np.intp) + _row_starts(len(floor), cells + 2)
        # Not zero, since memories of it would decay to subnormal numbers, which are slow.
        spread = np.full(len(first) * (cells + 2), 1e-12, np.float32)
        spread[first] = 1 - share
        spread[1:][first] = share
        sums = spread.reshape(len(first), -1).T @ values[0]
        sums[:2] += sums[cells:]
        return sums[None, :cells]

    def follow(self, name: str, target: Tensor, rate: Tensor) -> Tensor:
        """A memory that starts at zero and moves toward `target` by the share `rate` in each step."""
        if len(target) > 1:
            rates = np.broadcast_to(np.asarray(rate, np.float32), target.shape)
            return np.concatenate([self.follow(name, t[None], r[None]) for t, r in zip(target, rates)])
        last = self.memory.get(name, _ZERO)
        now = self.memory[name] = last + rate * (target - last)
        return now

    def remember(self, name: str, drive: Tensor) -> Tensor:
        """A gated memory: half of the channels of `drive` say how fast to follow the other half."""
        squashed, width = self.xp.tanh(drive), drive.shape[-1] // 2
        return self.follow(name, squashed[..., :width], 0.5 + 0.5 * squashed[..., width:])

    def gated(self, name: str, x: Tensor, width: int) -> Tensor:
        return self.remember(name, self.linear(name, x, 2 * width))

    def recurrent(self, name: str, x: Tensor, width: int) -> Tensor:
        """A gated memory that also listens to itself."""
        if len(x) > 1:
            return np.concatenate([self.recurrent(name, step[None], width) for step in x])
        drive = self.linear(name, x, 2 * width)
        if name in self.memory:
            drive += self.memory[name] @ self.weights[name + ".loop"]
        return self.remember(name, drive)
