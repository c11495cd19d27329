"""Where the microphones are, and which device channels carry them."""

from dataclasses import dataclass

import numpy as np

SPEED_OF_SOUND = 343.0  # m/s


@dataclass(frozen=True, eq=False)
class MicArray:
    """A microphone array and the layout of its device's channels."""

    microphones: np.ndarray  # (mics, 3), metres
    channels: tuple[int, ...]  # the device channel of each microphone, from 0
    device_channels: int | None  # None where the user chose the channels, so any device that has them fits
    name: str = "the array"
