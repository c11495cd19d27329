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
_ZERO = np.float32(0)


@cache
def shipped_weights() -> dict[str, np.ndarray]:
    with (files("ssl_bnp.weights") / WEIGHTS_FILE).open("rb") as file, np.load(file) as stored:
        return {name: stored[name].astype(np.float32) for name in stored}


@cache
def _neighbours(cells: int, offsets: tuple[int, ...]) -> np.ndarray:
    return (np.arange(cells)[:, None] + offsets) % cells


class Layers:
    """Named weights, and the memory of one stream."""

    xp: Any = np

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        self.weights = weights
        self.memory: dict[str, Tensor] = {}

    def linear(self, name: str, x: Tensor, width: int) -> Tensor:
        """`width` outputs from the last axis of `x`."""
        matrix = self.weights[name]
        # BLAS starts threads for larger products, which costs more CPU than it saves time.
        if x.shape[-2] * matrix.size > 2**18 and x.shape[-2] % 4 == 0:
            y = (x.reshape(-1, x.shape[-2] // 4, x.shape[-1]) @ matrix).reshape(*x.shape[:-1], width)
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
        """Sums of `values` (1, bins, channels), each shared by the two cells around its `position`."""
        below = position[0].astype(np.intp)
        share = position[0] - below
        columns = np.arange(len(below))
        spread = np.zeros((cells + 2, len(below)), np.float32)
        spread[below, columns] = 1 - share
        spread[below + 1, columns] = share
        sums = spread @ values[0]
        sums[:2] += sums[cells:]
        return sums[None, :cells]

    def follow(self, name: str, target: Tensor, rate: Tensor) -> Tensor:
        """A memory that starts at zero and moves toward `target` by the share `rate` in each step."""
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
        drive = self.linear(name, x, 2 * width)
        if name in self.memory:
            drive += self.memory[name] @ self.weights[name + ".loop"]
        return self.remember(name, drive)
