"""Method ahb."""

import numpy as np

from ssl_bnp.directions.holography import Holography
from ssl_bnp.directions.ring import find_ring
from ssl_bnp.errors import InputError
from ssl_bnp.methods import Method
from ssl_bnp.methods.papers import PaperMethod
from ssl_bnp.spectra import Stft


def create(microphones: np.ndarray, sample_rate: float) -> Method:
    ring = find_ring(microphones)
    if ring is None or len(ring.rim) < 4:
        raise InputError(
            "method ahb needs a level, uniform ring of four or more microphones; method steered takes any array"
        )
    stft = Stft(sample_rate, frames_per_step=2)
    band = slice(
        *np.searchsorted(stft.frequencies, [300, (2.3 if len(ring.rim) > 4 else 1.5) * 54.6 / ring.radius])
    )
    return PaperMethod(stft, band, Holography(ring, stft.frequencies[band]))
