"""What separation returns. Importing this module loads none of the rest."""

from dataclasses import dataclass, field

import numpy as np

VOICE_RATE = 16000  # Hz


@dataclass(frozen=True, eq=False)
class Voice:
    """The next piece of one talker's separated sound. The pieces of an id never overlap."""

    id: int
    time: float  # of the first sample, on the clock of `Result.time`; a whole number of samples
    samples: np.ndarray = field(repr=False)  # mono float32 at `VOICE_RATE`, at about the microphones' level

    @property
    def end(self) -> float:
        """The `time` of a piece that follows without a pause."""
        return (round(self.time * VOICE_RATE) + len(self.samples)) / VOICE_RATE
