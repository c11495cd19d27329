"""Method ahb, for uniform rings.

K. SongGong, H. Chen and W. Wang, "Indoor Multi-Speaker Localization Based on Bayesian Nonparametrics in
the Circular Harmonic Domain", IEEE/ACM Transactions on Audio, Speech, and Language Processing 29, 2021.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from ssl_bnp.clustering.counting import Counting
from ssl_bnp.doa.holography import highest_kr, highest_order, holography_for
from ssl_bnp.doa.ring import find_ring
from ssl_bnp.errors import InputError
from ssl_bnp.frontend.stft import Stft
from ssl_bnp.methods.papers.method import PaperMethod, Recipe, band
from ssl_bnp.methods.papers.reliability import Sigmoids

RECIPE = Recipe(
    Sigmoids(
        power_slope=0.6,
        power_centre=-0.6,
        rise_slope=3.1,
        rise_centre=0.65,
        variance_slope=0.7,
        variance_centre=-2.5,
    ),
    Counting(concentration=5.5, width=0.11, threshold=0.32, threshold_growth=0.25),
    chance=5e-4,
)


def create(microphones: np.ndarray, sample_rate: float) -> PaperMethod:
    ring = find_ring(microphones)
    if ring is None or len(ring.rim) < 4:
        raise InputError(
            "method ahb needs four or more microphones evenly spaced on a level ring, and at most one at its "
            "centre; method steered takes any array"
        )
    stft = Stft(sample_rate)
    bins = band(stft, ring.radius, highest_kr(ring), "ahb")
    # Fewer harmonics than the paper's five make a wider beam, which blends echoes into further peaks.
    recipe = replace(RECIPE, spread=max(5 / highest_order(ring), 1) ** 0.3)
    return PaperMethod(stft.frequencies, bins, partial(holography_for, ring, stft.frequencies[bins]), recipe)
