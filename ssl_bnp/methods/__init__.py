"""A method is a choice of stages and their settings, behind one interface."""

from collections.abc import Callable
from importlib import import_module
from typing import Protocol

import numpy as np

from ssl_bnp.evidence import Evidence
from ssl_bnp.settings import METHOD


class Method(Protocol):
    """Serves one clip or one stream. Audio is finite float32 of shape (mics, samples), at any level."""

    def clip(self, audio: np.ndarray) -> Evidence:
        """Who speaks at some time in `audio`."""

    def step(self, audio: np.ndarray, heading: float = 0.0) -> Evidence:
        """The bins of the next `step_samples` of a stream, and who speaks now.

        `heading`, how far the array has turned, is added to every azimuth, so that memories stay put.
        """


def create_method(name: str, microphones: np.ndarray, sample_rate: float) -> Method:
    """Raises `InputError` for a geometry that the method cannot serve."""
    module = import_module(f"ssl_bnp.methods.{METHOD.check(name)}")
    create: Callable[[np.ndarray, float], Method] = module.create
    return create(microphones, sample_rate)
