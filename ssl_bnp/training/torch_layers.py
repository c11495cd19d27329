"""The building blocks of `ssl_bnp.networks.layers` in PyTorch, over whole sequences."""

from collections.abc import Sequence

import numpy as np
import torch

from ssl_bnp.networks.layers import SequenceLayers, Tensor, neighbours


class TorchLayers(SequenceLayers):
    """Makes each weight when it is first used."""

    xp = torch

    def __init__(self, seed: int) -> None:
        self.parameters: dict[str, torch.Tensor] = {}
        self._inputs: dict[str, tuple[torch.Tensor, torch.Tensor]] = {}  # their first deviations and means
        self._generator = torch.Generator().manual_seed(seed)
        super().__init__(self.parameters)

    @classmethod
    def of(cls, weights: dict[str, np.ndarray]) -> "TorchLayers":
        """With these weights, which are not learned further."""
        net = cls(0)
        net.parameters.update({name: torch.from_numpy(values) for name, values in weights.items()})
        return net

    def _matrix(self, name: str, x: Tensor, width: int) -> torch.Tensor:
        if name not in self.parameters:
            draw = torch.randn((x.shape[-1], width), generator=self._generator)
            self.parameters[name] = (draw * x.shape[-1] ** -0.5).requires_grad_()
        return self.parameters[name]

    def _folded(self, name: str) -> tuple[torch.Tensor, torch.Tensor]:
        """A biased layer is learned as if its inputs were standardised, which then costs nothing to run."""
        matrix, bias = self.parameters[name], self.parameters[name + ".bias"]
        if name not in self._inputs:
            return matrix, bias
        deviation, mean = self._inputs[name]
        matrix = matrix / deviation[:, None]
        return matrix, bias - mean @ matrix

    def dense(self, name: str, x: Tensor, width: int) -> Tensor:
        return x @ self._matrix(name, x, width)

    def linear(self, name: str, x: Tensor, width: int, start: float = 0) -> Tensor:
        if name not in self.parameters:
            self._matrix(name, x, width)
            self.parameters[name + ".bias"] = torch.full((width,), float(start), requires_grad=True)
            rows = x.detach().flatten(0, -2)
            self._inputs[name] = rows.std(0, correction=0).clamp(min=0.7), rows.mean(0)
        matrix, bias = self._folded(name)
        return torch.nn.functional.linear(x, matrix.T, bias)

    def relu(self, x: Tensor) -> Tensor:
        return torch.relu(x)

    def squash(self, x: Tensor) -> Tensor:
        return torch.sigmoid(2 * x)

    def join(self, parts: Sequence[Tensor]) -> Tensor:
        return torch.cat(list(parts), -1)

    def taps(self, x: Tensor, offsets: tuple[int, ...]) -> Tensor:
        cells = x.shape[-2]
        first = torch.arange(x.numel() // x.shape[-1] // cells)[:, None] * cells
        rows = first + torch.from_numpy(neighbours(cells, offsets)).ravel()
        return x.reshape(-1, x.shape[-1]).index_select(0, rows.ravel()).reshape(*x.shape[:-1], -1)

    def strongest(self, x: Tensor) -> Tensor:
        return x.max(-2, keepdim=True).values

    def follow(self, name: str, x: Tensor, rates: np.ndarray) -> Tensor:
        shares = torch.from_numpy(rates)
        return self.scan(name, lambda last, goal: torch.lerp(last, goal, shares), x, x.shape[-1])

    def arrays(self) -> dict[str, np.ndarray]:
        weights = dict(self.parameters)
        for name in self._inputs:
            weights[name], weights[name + ".bias"] = self._folded(name)
        return {name: value.detach().numpy().copy() for name, value in weights.items()}
