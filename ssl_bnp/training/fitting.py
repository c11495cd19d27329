"""The loop that fits a network's weights."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import torch
from tqdm import trange

from ssl_bnp.training.torch_layers import TorchLayers

Loss = Callable[[TorchLayers, np.random.Generator], torch.Tensor]  # positive; draws a new batch at each call

_THREADS = 2  # each takes a batch of its own, since the products are too small to share
_RATE = 0.004


def _prepare_thread() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)


def _orthogonalised(update: torch.Tensor) -> torch.Tensor:
    """`update` with its singular values brought near one, by Newton-Schulz steps."""
    x = update.T if update.shape[0] > update.shape[1] else update
    x = x / (x.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x.T if update.shape[0] > update.shape[1] else x


def _move(step: float, matrix: torch.Tensor, momentum: torch.Tensor) -> None:
    """An orthogonalised momentum step (Jordan's Muon), which needs far fewer updates than Adam's."""
    assert matrix.grad is not None
    momentum.lerp_(matrix.grad, 0.07)
    direction = _orthogonalised(matrix.grad.lerp(momentum, 0.93))
    matrix.detach().mul_(1 - 0.03 * step).sub_(direction, alpha=0.2 * step * max(matrix.shape) ** 0.5)


def fit(loss: Loss, seed: np.random.SeedSequence, updates: int, label: str) -> dict[str, np.ndarray]:
    """The weights that make `loss` small."""
    torch.set_float32_matmul_precision("medium")  # twice as fast on processors that have bfloat16
    rngs = [np.random.default_rng(each) for each in seed.spawn(_THREADS)]
    net = TorchLayers(int(rngs[0].integers(2**32)))

    def gradient(rng: np.random.Generator) -> tuple[float, tuple[torch.Tensor, ...]]:
        value = loss(net, rng) / _THREADS
        return value.item(), torch.autograd.grad(value, parameters)

    with ThreadPoolExecutor(_THREADS, initializer=_prepare_thread) as pool:
        pool.submit(loss, net, rngs[0]).result()  # makes the weights
        parameters = list(net.parameters.values())
        matrices = [p for p in parameters if p.ndim == 2]
        momenta = [torch.zeros_like(p) for p in matrices]
        biases = torch.optim.Adam([p for p in parameters if p.ndim == 1])
        average = 0.0
        _prepare_thread()
        for update in (progress := trange(updates, desc=label, mininterval=5)):
            step = _RATE * min((update + 1) / 50, 1, 1.5 * (1 - update / updates) + 0.01)
            values, gradients = zip(*pool.map(gradient, rngs))
            for parameter, parts in zip(parameters, zip(*gradients)):
                parameter.grad = torch.stack(parts).sum(0)
            torch.nn.utils.clip_grad_norm_(parameters, 2 * average or 1)
            biases.param_groups[0]["lr"] = step
            biases.step()
            list(pool.map(partial(_move, step), matrices, momenta))
            average += max(0.005, 1 / (update + 1)) * (sum(values) - average)
            progress.set_postfix(loss=f"{average:.4f}", refresh=False)
    return net.arrays()
