"""The building blocks of `ssl_bnp.layers` in PyTorch, over whole sequences, and the loop that fits them."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from tqdm import trange

from ssl_bnp.layers import Layers, Tensor


class TorchLayers(Layers):
    """Makes each weight when it is first used."""

    xp = torch

    def __init__(self) -> None:
        self.parameters: dict[str, torch.Tensor] = {}
        super().__init__(self.parameters)

    def _parameter(self, name: str, shape: tuple[int, ...], scale: float) -> torch.Tensor:
        if name not in self.parameters:
            self.parameters[name] = (scale * torch.randn(shape)).requires_grad_()
        return self.parameters[name]

    def linear(self, name: str, x: Tensor, width: int) -> Tensor:
        matrix = self._parameter(name, (x.shape[-1], width), x.shape[-1] ** -0.5)
        return torch.nn.functional.linear(x, matrix.T, self._parameter(name + ".bias", (width,), 0))

    def relu(self, x: Tensor) -> Tensor:
        return torch.relu(x)

    def sigmoid(self, x: Tensor) -> Tensor:
        return torch.sigmoid(x)

    def join(self, parts: Sequence[Tensor]) -> Tensor:
        return torch.cat(list(parts), -1)

    def taps(self, x: Tensor, offsets: tuple[int, ...]) -> Tensor:
        cells = x.shape[-2]
        neighbours = (torch.arange(cells)[:, None] + torch.tensor(offsets)) % cells
        rows = torch.arange(x.numel() // x.shape[-1] // cells)[:, None] * cells + neighbours.ravel()
        return x.reshape(-1, x.shape[-1]).index_select(0, rows.ravel()).reshape(*x.shape[:-1], -1)

    def strongest(self, x: Tensor) -> Tensor:
        return x.max(-2, keepdim=True).values

    def scatter(self, values: Tensor, position: Tensor, cells: int) -> Tensor:
        below = position.long()
        upper = (position - below)[..., None] * values
        first = torch.arange(below.numel() // below.shape[-1]).reshape(*below.shape[:-1], 1) * cells
        sums = torch.zeros(first.numel() * cells, values.shape[-1])
        sums = sums.index_add(0, (first + below % cells).ravel(), (values - upper).flatten(0, -2))
        sums = sums.index_add(0, (first + (below + 1) % cells).ravel(), upper.flatten(0, -2))
        return sums.reshape(*below.shape[:-1], cells, -1)

    def follow(self, name: str, target: Tensor, rate: Tensor) -> Tensor:
        states = [torch.zeros_like(target[0])]
        for goal, share in zip(target.unbind(), torch.as_tensor(rate).expand_as(target).unbind()):
            states.append(torch.lerp(states[-1], goal, share))
        return torch.stack(states[1:])

    def gated(self, name: str, x: Tensor, width: int) -> Tensor:
        if name not in self.parameters:  # start with memories of many lengths
            bias = torch.cat([torch.zeros(width), torch.linspace(-1.8, 0, width)])
            self.parameters[name + ".bias"] = bias.requires_grad_()
        return super().gated(name, x, width)

    def recurrent(self, name: str, x: Tensor, width: int) -> Tensor:
        loop = self._parameter(name + ".loop", (width, 2 * width), 0.5 * width**-0.5)
        states = [torch.zeros(*x.shape[1:-1], width)]
        for drive in self.linear(name, x, 2 * width).unbind():
            goal, share = torch.tanh(drive + states[-1] @ loop).chunk(2, -1)
            states.append(torch.lerp(states[-1], goal, 0.5 + 0.5 * share))
        return torch.stack(states[1:])

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: value.detach().numpy().copy() for name, value in self.parameters.items()}


def _orthogonalised(update: torch.Tensor) -> torch.Tensor:
    """`update` with its singular values brought near one, by Newton-Schulz steps."""
    x = update.T if update.shape[0] > update.shape[1] else update
    x = x / (x.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x.T if update.shape[0] > update.shape[1] else x


def fit(net: TorchLayers, loss: Callable[[], torch.Tensor], updates: int, *, rate: float, label: str) -> None:
    """Minimise `loss`, which draws a new batch at each call.

    Matrices take orthogonalised momentum steps (Jordan's Muon), which need far fewer updates than Adam's.
    """
    loss()  # makes the weights
    matrices = [p for p in net.parameters.values() if p.ndim == 2]
    momenta = [torch.zeros_like(p) for p in matrices]
    biases = torch.optim.Adam([p for p in net.parameters.values() if p.ndim == 1])
    average = 0.0
    for update in (progress := trange(updates, desc=label, mininterval=5)):
        step = rate * min((update + 1) / 50, 1, 1.5 * (1 - update / updates) + 0.01)
        value = loss()
        value.backward()
        torch.nn.utils.clip_grad_norm_(net.parameters.values(), 2 * average or 1)
        biases.param_groups[0]["lr"] = step
        biases.step()
        with torch.no_grad():
            for matrix, momentum in zip(matrices, momenta):
                assert matrix.grad is not None
                momentum.lerp_(matrix.grad, 0.07)
                direction = _orthogonalised(matrix.grad.lerp(momentum, 0.93))
                matrix.mul_(1 - 0.03 * step).sub_(direction, alpha=0.2 * step * max(matrix.shape) ** 0.5)
        for parameter in net.parameters.values():
            parameter.grad = None
        average += max(0.005, 1 / (update + 1)) * (abs(value.item()) - average)
        progress.set_postfix(loss=f"{average:.4f}", refresh=False)
