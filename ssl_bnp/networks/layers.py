"""The building blocks of the learned stages, in NumPy.

Each network is written once, as calls on a `Layers`. Channels lie on a tensor's last axis. One step of a stream
has no axis for time; a `SequenceLayers` takes all steps at once, on the first axis. Training swaps in a PyTorch
subclass, and puts its batch on the second axis.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

Tensor = Any  # a NumPy array here, a PyTorch tensor in training
Update = Callable[[Tensor, Tensor], Tensor]  # a memory's next state, from its last one and a step's input

WEIGHTS_FILE = "model.npz"


def constant(value: float) -> np.ndarray:
    """A number for every step's arithmetic: NumPy takes longer to convert a float than to scale a small array."""
    return np.array(value, np.float32)


_HALF = constant(0.5)
_NEARLY_ZERO = constant(1e-12)  # memories of zero would decay to subnormal numbers, which are slow


@cache
def shipped_weights() -> dict[str, np.ndarray]:
    with (files("ssl_bnp.networks") / WEIGHTS_FILE).open("rb") as file, np.load(file) as stored:
        return {name: stored[name].astype(np.float32) for name in stored}


@cache
def neighbours(cells: int, offsets: tuple[int, ...]) -> np.ndarray:
    """Shape (cells, offsets), on a circle."""
    return (np.arange(cells)[:, None] + offsets) % cells


class Layers:
    """Named weights, and the memory of one stream. A layer's `width` and `start` shape its weights in training."""

    xp: Any = np

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        self.weights = weights
        self.memory: dict[str, Tensor] = {}

    def dense(self, name: str, x: Tensor, width: int) -> Tensor:
        """`width` outputs from the last axis of `x`, without a bias."""
        return x.dot(self.weights[name])

    def linear(self, name: str, x: Tensor, width: int, start: float = 0) -> Tensor:
        y = self.dense(name, x, width)
        y += self.weights[name + ".bias"]
        return y

    def relu(self, x: Tensor) -> Tensor:
        return np.maximum(x, _NEARLY_ZERO, out=x)

    def squash(self, x: Tensor) -> Tensor:
        """To lie from 0 to 1."""
        return np.tanh(x) * _HALF + _HALF

    def join(self, parts: Sequence[Tensor]) -> Tensor:
        return np.concatenate(parts, -1)

    def taps(self, x: Tensor, offsets: tuple[int, ...]) -> Tensor:
        """Each cell of a circle (the last axis but one) with the channels of the cells at `offsets`."""
        return x.take(neighbours(x.shape[-2], offsets), -2).reshape(*x.shape[:-1], -1)

    def strongest(self, x: Tensor) -> Tensor:
        """Each channel's largest value around the circle."""
        return np.maximum.reduce(x, -2, keepdims=True)

    def scan(self, name: str, update: Update, x: Tensor, width: int) -> Tensor:
        """The state of a memory that starts at zero, after each step of `x`."""
        last = self.memory[name] if name in self.memory else 0 * x[..., :width]
        now = self.memory[name] = update(last, x)
        return now

    def follow(self, name: str, x: Tensor, rates: np.ndarray) -> Tensor:
        """A memory that moves toward `x` by the share `rates` in each step."""
        return self.scan(name, lambda last, goal: last + rates * (goal - last), x, x.shape[-1])

    def recurrent(self, name: str, x: Tensor, width: int) -> Tensor:
        """A memory that decides, from `x` and from itself, where to move and how fast."""

        def update(last: Tensor, drive: Tensor) -> Tensor:
            gates = self.squash(drive + self.dense(name + ".loop", last, 2 * width))
            return last + gates[..., width:] * (gates[..., :width] - last)

        return self.scan(name, update, self.linear(name, x, 2 * width), width)


class SequenceLayers(Layers):
    """Takes all the steps of a clip at once."""

    def dense(self, name: str, x: Tensor, width: int) -> Tensor:
        return x.reshape(-1, x.shape[-1]).dot(self.weights[name]).reshape(*x.shape[:-1], width)

    def scan(self, name: str, update: Update, x: Tensor, width: int) -> Tensor:
        states = [0 * x[0, ..., :width]]
        for step in x:
            states.append(update(states[-1], step))
        return self.xp.stack(states[1:])
