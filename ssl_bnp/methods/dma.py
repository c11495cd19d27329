"""Method dma, for four microphones in a cross.

K. Song, P. Zhang, X. Zhang, W. Wang, M. Sun, C. Jia and Y. Li, "Augmented Bayesian Nonparametric
Clustering for Source Counting with a Small Aperture Microphone Array".
"""

from functools import partial

import numpy as np

from ssl_bnp.clustering.counting import Counting
from ssl_bnp.doa.intensity import HIGHEST_KR, intensity_for
from ssl_bnp.doa.ring import find_ring
from ssl_bnp.errors import InputError
from ssl_bnp.frontend.stft import Stft
from ssl_bnp.methods.papers.method import PaperMethod, Recipe, band
from ssl_bnp.methods.papers.reliability import Sigmoids

RECIPE = Recipe(
    Sigmoids(
        power_slope=1.3,
        power_centre=0.85,
        rise_slope=0.85,
        rise_centre=-0.1,
        variance_slope=0.7,
        variance_centre=-3.4,
    ),
    Counting(concentration=0.8, width=0.1, threshold=0.18, threshold_growth=1.8),
    chance=3e-4,
)


def create(microphones: np.ndarray, sample_rate: float) -> PaperMethod:
    ring = find_ring(microphones)
    if ring is None or len(ring.rim) != 4:
        other = "method ahb takes this ring, and " if ring and len(ring.rim) > 4 else ""
        raise InputError(
            f"method dma needs four microphones at the corners of a level square; {other}method steered takes any array"
        )
    stft = Stft(sample_rate)
    bins = band(stft, ring.radius, HIGHEST_KR, "dma")
    return PaperMethod(stft.frequencies, bins, partial(intensity_for, ring), RECIPE)
