"""Masks and beamformers together: learns from blocks of frames, and gives each talker's spectra."""

from collections.abc import Mapping, Sequence

import numpy as np

from ssl_bnp.separation import bands
from ssl_bnp.separation.frames import Frames
from ssl_bnp.separation.mixture import SPEECH_BANDS, Mixture, Statistics, learn
from ssl_bnp.separation.modes import Modes
from ssl_bnp.separation.mvdr import beamform, post_filter

Direction = tuple[float, float, float]

_NOISE = 0  # in place of an id
_MOST_REMEMBERED = 16  # silent talkers; the one who was heard longest ago goes first
# The mixture is worked out anew when this share of a class's frames is new, or a talker has moved so many radians.
_STALE, _TURNED = 0.08, 0.05
_ONSET_FILTERING = 0.3  # of the post-filter's decibels; a soft first syllable looks much like noise


class Unmixer:
    """`known` holds the statistics of each id. It is replaced and never changed, so earlier values stay valid."""

    def __init__(self, modes: Modes) -> None:
        self._modes = modes
        self.known: Mapping[int, Statistics] = {}
        self._served = 0  # blocks, by the present mixture
        self._ids: list[int] = []
        self._directions = np.zeros((0, 3))

    def rewind(self, known: Mapping[int, Statistics]) -> None:
        """Go back to an earlier value of `known`."""
        self.known, self._ids = known, []

    def learn(self, frames: Frames, talkers: Mapping[int, Direction]) -> np.ndarray:
        """Take a block in which only `talkers` may speak, and return its masks."""
        ids, directions, classes = _classes(talkers, self.known, frames)
        if (
            ids != self._ids
            or self._served * len(frames.power) > _STALE * min(each.frames for each in classes)
            or np.abs(directions - self._directions).max() > _TURNED
        ):
            self._ids, self._directions, self._served = ids, directions, 0
            self._steering = self._modes.steering(directions[1:])
            self._mixture = Mixture(classes, self._steering, self._modes.diffuse)
        self._served += 1
        masks, misfit = self._mixture.masks(frames)
        silent = [item for item in self.known.items() if item[0] not in ids][-_MOST_REMEMBERED:]
        self.known = dict([*silent, *zip(ids, learn(classes, directions, frames, masks, misfit))])
        return masks

    def presence(
        self, id_: int, talkers: Mapping[int, Direction], known: Mapping[int, Statistics], blocks: Sequence[Frames]
    ) -> np.ndarray:
        """How much one of `talkers` is heard in each of `blocks`, by what was `known`. Nothing is learned."""
        ids, directions, classes = _classes(talkers, known, blocks[0])
        mixture = Mixture(classes, self._modes.steering(directions[1:]), self._modes.diffuse)
        shares = (mixture.masks(frames)[0][ids.index(id_)] * (1 - frames.background) for frames in blocks)
        return np.array([share[:, SPEECH_BANDS].mean() for share in shares])

    def extract(self, frames: Frames, masks: np.ndarray) -> dict[int, np.ndarray]:
        """Each talker's spectra (frames, bins) in the block that was learned last."""
        return self._spectra(frames, masks, 1.0)

    def extract_earlier(self, frames: Frames) -> dict[int, np.ndarray]:
        """The same talkers' spectra in an earlier block, where some of them began."""
        return self._spectra(frames, self._mixture.masks(frames)[0], _ONSET_FILTERING)

    def _spectra(self, frames: Frames, masks: np.ndarray, filtering: float) -> dict[int, np.ndarray]:
        covariances = np.array([self.known[id_].covariance for id_ in self._ids])
        beams = beamform(frames, masks, covariances, self._steering, self._modes.diffuse)
        return dict(zip(self._ids[1:], beams * bands.spread(post_filter(beams, masks, frames) ** filtering)))


def _classes(
    talkers: Mapping[int, Direction], known: Mapping[int, Statistics], like: Frames
) -> tuple[list[int], np.ndarray, list[Statistics]]:
    """The ids, directions and statistics of the noise and of `talkers`."""
    ids = [_NOISE, *sorted(talkers)]
    directions = np.array([(0, 0, 0), *(talkers[id_] for id_ in ids[1:])], float)
    return ids, directions, [known.get(id_) or Statistics.blank(like, way) for id_, way in zip(ids, directions)]
