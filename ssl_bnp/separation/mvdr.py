"""Minimum variance distortionless response (MVDR) beamformers from covariances alone (Souden et al., 2010).

    w = a N^-1 S u,   with the gain a that brings w^H x nearest to u^H x for the talker's own sound

S is the talker's covariance, with a plane wave from their track that stands in where little of them has been heard.
N is the sum of those of the other classes, each scaled toward its power in the present block, so that the nulls go
to whoever is loud now. The reference u is a superdirective beam at the track (Cox et al., 1987), which holds less of
the room than a microphone does. A mild Wiener post-filter follows.
"""

import numpy as np

from ssl_bnp.separation import bands
from ssl_bnp.separation.frames import Frames
from ssl_bnp.separation.hermitian import conditioned, invert, packed_outer, power, times, trace, unpack

_LOADING = 2e-5
_NEGLIGIBLE = 1e-4  # of the block's power; nulling a fainter sound would only distort the talker
_WHITE = 0.02  # the microphones' noise and errors against a diffuse field, which limits the reference's gain
_USUAL = 0.3  # how much a class's usual share of the power counts beside its present one
_WAVE = 0.2  # the share of the block's power that is added to S as a plane wave
_LEAK, _NOISE_LEAK = 0.2, 0.1  # the power of other beams, and of the background, that is taken to be left in a beam
_LEAST = 0.1  # of a mask or a Wiener gain; recognisers mind holes more than noise
_MASK_EXPONENT = 0.3
_TINY = np.float32(1e-35)


def beamform(
    frames: Frames, masks: np.ndarray, covariances: np.ndarray, steering: np.ndarray, diffuse: np.ndarray
) -> np.ndarray:
    """Spectra (talkers, frames, bins). `masks` and packed `covariances` are those of the noise, then of each talker."""
    usual, present = trace(covariances) + _TINY, (masks * frames.power).sum(1)[:, None, None]
    shapes = covariances / usual
    weighted = shapes * (present / present.sum(0) + _USUAL * usual / usual.sum(0))
    # Summed, as the total less the talker would round a quiet room away.
    others = np.einsum("kc,cijf->kijf", 1 - np.eye(len(shapes), dtype=np.float32)[1:], weighted)
    np.einsum("kiif->kif", others)[...] += _NEGLIGIBLE
    wave, doubt = packed_outer(steering), _WAVE * present.sum(0)
    own = shapes[1:] + wave * (doubt / (usual[1:] + doubt) / trace(wave))
    weights = _weights(own, others, _superdirective(steering, diffuse))
    return np.asarray((bands.spread(weights.conj())[:, None] * frames.spectra).sum(2))


def _superdirective(steering: np.ndarray, diffuse: np.ndarray) -> np.ndarray:
    whitening = 1 / (diffuse + _WHITE)
    return np.asarray(steering * (whitening / (power(steering) * whitening).sum(1, keepdims=True)))


def _weights(own: np.ndarray, others: np.ndarray, reference: np.ndarray) -> np.ndarray:
    own = unpack(conditioned(own, 1e-9))
    transfer = times(own, reference)
    weights = times(invert(conditioned(others, _LOADING))[0], transfer)
    conjugate = weights.conj()
    wanted, given = (conjugate * transfer).real.sum(1), (conjugate * times(own, weights)).real.sum(1)
    # Rounding could make it vanish where a covariance is singular.
    given = np.maximum(given, 1e-6 * power(weights).sum(1))
    return np.asarray(weights * (wanted / given)[:, None])


def post_filter(beams: np.ndarray, masks: np.ndarray, frames: Frames) -> np.ndarray:
    """Gains for each band, from the masks and from the power of the `beams`, which err in different places."""
    own = bands.pool(power(beams))
    background = frames.background * frames.power * (_NOISE_LEAK / frames.spectra.shape[1])
    wiener = own / (own + _LEAK * (own.sum(0) - own) + background + _TINY)
    return np.asarray(np.sqrt(np.maximum(wiener, _LEAST)) * np.maximum(masks[1:], _LEAST) ** _MASK_EXPONENT)
