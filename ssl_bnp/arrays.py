"""Arrays from presets, files or positions."""

from collections.abc import Sequence
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from ssl_bnp.geometry import MicArray

ArraySpec = MicArray | str | PathLike[str] | ArrayLike


def load_array(array: ArraySpec, *, channels: Sequence[int] | None = None) -> MicArray:
    """`channels` overrides which device channel carries each microphone."""
    if not isinstance(array, MicArray):
        microphones = np.array(array, float)
        array = MicArray(microphones, tuple(range(len(microphones))), len(microphones))
    return array if channels is None else MicArray(array.microphones, tuple(channels), None, array.name)
