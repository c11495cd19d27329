"""A method turns spectra into candidate talkers."""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Protocol

import numpy as np

from ssl_bnp.evidence import Evidence
from ssl_bnp.frontend.front_end import Spectra
from ssl_bnp.settings import METHOD

_MODULES = {"steered": "steered.method", "ahb": "ahb", "dma": "dma"}


class Method(Protocol):
    """Serves one clip or one stream."""

    def step(self, spectra: Spectra, heading: float = 0.0) -> Evidence:
        """The bins of the next step of a stream, and who speaks now. Steps in a quiet room are left out.

        `heading`, how far the array has turned, is added to every azimuth, so that memories stay put.
        """

    def clip(self, steps: Iterable[Spectra]) -> Evidence:
        """Who speaks at some time in `steps`."""


def create_method(name: str, microphones: np.ndarray, sample_rate: float) -> Method:
    """Raises `InputError` for a geometry that the method cannot serve."""
    module = import_module(f"ssl_bnp.methods.{_MODULES[METHOD.check(name)]}")
    create: Callable[[np.ndarray, float], Method] = module.create
    return create(microphones, sample_rate)
