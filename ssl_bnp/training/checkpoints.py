"""What a training run has finished, kept in a folder so that it can resume."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch

from ssl_bnp.io.outputs import whole_output

Value = TypeVar("Value")


@dataclass(frozen=True)
class Checkpoints:
    """Values are tensors, numbers and strings in lists, tuples and dicts: loading them runs no code."""

    folder: Path
    seed: int

    def rng(self, name: str, *numbers: int) -> np.random.Generator:
        """The same draws for the same name and numbers, wherever the run was interrupted."""
        return np.random.default_rng([self.seed, zlib.crc32(name.encode()), len(numbers), *numbers])

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def load(self, name: str) -> Any:
        """None if it was never saved."""
        return torch.load(self.folder / name, weights_only=True) if self.has(name) else None

    def save(self, name: str, value: Any) -> None:
        with whole_output(self.folder / name) as draft, draft.open("wb") as file:
            torch.save(value, file)

    def arrays(self, name: str, make: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
        """What `make` gives, or gave in an earlier run."""
        if not self.has(name):
            self.save(name, {key: torch.from_numpy(values) for key, values in make().items()})
        return {key: values.numpy() for key, values in self.load(name).items()}
