"""The building blocks of `networks.layers` in PyTorch, over whole streams: (time, batch, ...)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ssl_bnp.networks.layers import SLOWEST_RATE, Layers, Tensor
from ssl_bnp.networks.model_file import Model


class Smoothing(torch.autograd.Function):
    """One operation a step in each direction; autograd would record several."""

    @staticmethod
    def forward(context: Any, x: Tensor, rate: Tensor) -> Tensor:
        states = x.new_zeros((len(x) + 1, *x.shape[1:]))
        rows = states.unbind()
        for last, now, goal, share in zip(rows, rows[1:], x.unbind(), rate.unbind()):
            torch.lerp(last, goal, share, out=now)
        context.save_for_backward(x, rate, states)
        return states[1:]

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        x, rate, states = context.saved_tensors
        total = gradient.clone(memory_format=torch.contiguous_format)
        rows, kept = total.unbind(), (1 - rate).unbind()
        for step in range(len(x) - 1, 0, -1):
            rows[step - 1].addcmul_(rows[step], kept[step])
        return total * rate, total * (x - states[:-1]) if context.needs_input_grad[1] else None


class Gathering(torch.autograd.Function):
    """Its gradient is a product with a matrix of ones and zeros, which is far quicker than scattering."""

    @staticmethod
    def forward(context: Any, x: Tensor, rows: Tensor) -> Tensor:
        context.spread = torch.eye(x.shape[-2], dtype=x.dtype)[:, rows]
        first = torch.arange(x.numel() // x.shape[-1] // x.shape[-2])[:, None] * x.shape[-2]
        return x.reshape(-1, x.shape[-1]).index_select(0, (first + rows).ravel()).reshape(*x.shape[:-2], len(rows), -1)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return torch.einsum("rt,...tc->...rc", context.spread, gradient).contiguous(), None


class TorchLayers(Layers):
    """Makes each parameter when it is first used."""

    xp = torch

    def __init__(self, seed: int = 0, parameters: Model | None = None, start: Model | None = None) -> None:
        """Any `parameters` given are fixed. Those of `start` are learned further."""
        self._start = {name: torch.tensor(each) for name, each in (start or {}).items()}
        self.parameters: dict[str, torch.Tensor] = {
            name: torch.tensor(each) for name, each in (parameters or {}).items()
        }
        self.inputs: dict[str, tuple[torch.Tensor, torch.Tensor]] = {}  # their first deviations and means
        self._generator = torch.Generator().manual_seed(seed)

    def _matrix(self, name: str, rows: int, width: int) -> torch.Tensor:
        if name not in self.parameters:
            draw = torch.randn((rows, width), generator=self._generator) * rows**-0.5
            self.parameters[name] = self._start.get(name, draw).clone().requires_grad_()
        return self.parameters[name]

    def _folded(self, name: str) -> tuple[torch.Tensor, torch.Tensor]:
        """A biased layer is learned as if its inputs were standardised, which then costs nothing to run."""
        matrix, bias = self.parameters[name], self.parameters[name + ".bias"]
        if name not in self.inputs:
            return matrix, bias
        deviation, mean = self.inputs[name]
        matrix = matrix / deviation[:, None]
        return matrix, bias - (mean[:, None] * matrix).sum(0)

    def dense(self, name: str, x: Tensor, width: int) -> Tensor:
        return x @ self._matrix(name, x.shape[-1], width)

    def linear(self, name: str, x: Tensor, width: int, start: float | Sequence[float] = 0) -> Tensor:
        if name not in self.parameters:
            self._matrix(name, x.shape[-1], width)
            self.parameters[name + ".bias"] = (torch.zeros(width) + torch.tensor(start)).requires_grad_()
            rows = x.detach().flatten(0, -2).float()
            self.inputs[name] = rows.std(0, correction=0).clamp(min=0.7), rows.mean(0)
            if name in self._start:
                deviation, mean = self.inputs[name]
                self.parameters[name].detach().mul_(deviation[:, None])
                self.parameters[name + ".bias"].detach().copy_(self._start[name + ".bias"] + mean @ self._start[name])
        matrix, bias = self._folded(name)
        return torch.nn.functional.linear(x, matrix.T, bias)

    def embedding(self, name: str, rows: int, width: int) -> Tensor:
        lowered = torch.is_autocast_enabled("cpu")
        return self._matrix(name, rows, width).to(torch.bfloat16 if lowered else torch.float32)

    def relu(self, x: Tensor) -> Tensor:
        return torch.relu(x)

    def sigmoid(self, x: Tensor) -> Tensor:
        return torch.sigmoid(2 * x)

    def join(self, parts: Sequence[Tensor]) -> Tensor:
        return torch.cat([part.to(parts[0].dtype) for part in parts], -1)

    def gather(self, x: Tensor, neighbours: np.ndarray) -> Tensor:
        return Gathering.apply(x, torch.from_numpy(neighbours).ravel()).reshape(*x.shape[:-2], len(neighbours), -1)

    def max_pool(self, x: Tensor) -> Tensor:
        # As an image with its channels last, for which PyTorch's pooling is vectorised.
        image = x.reshape(-1, x.shape[-2], 1, x.shape[-1]).permute(0, 3, 1, 2)
        return torch.nn.functional.max_pool2d(image, (x.shape[-2], 1)).reshape(*x.shape[:-2], 1, -1)

    def smooth(self, name: str, x: Tensor, rate: Tensor) -> Tensor:
        # A slow memory would stall in 16 bits.
        return Smoothing.apply(x.float(), torch.as_tensor(rate).expand_as(x)).to(x.dtype)

    def peak_hold(self, name: str, x: Tensor, decay: float) -> Tensor:
        ramp = decay * torch.arange(len(x)).reshape(-1, *[1] * (x.ndim - 1))
        return (x + ramp).cummax(0).values - ramp

    def rate_of(self, tanh: Tensor) -> Tensor:
        return tanh.float().mul((1 - SLOWEST_RATE) / 2).add_((1 + SLOWEST_RATE) / 2)

    def arrays(self) -> dict[str, np.ndarray]:
        """The parameters as `Layers` takes them."""
        parameters = dict(self.parameters)
        for name in self.inputs:
            parameters[name], parameters[name + ".bias"] = self._folded(name)
        return {name: value.detach().numpy().copy() for name, value in parameters.items()}
