"""Lasting ids for the candidates of a stream, with a Kalman filter on each talker's azimuth and its rate."""

import math
from collections.abc import Sequence

import numpy as np

from ssl_bnp.angles import unit_vectors, wrap
from ssl_bnp.evidence import Candidate
from ssl_bnp.results import Speaker

RELEASE = 0.07  # s that `speaking` outlasts the last candidate
_GATE = math.radians(17.5)  # a candidate further from a track that stands still is somebody else
_BIRTH = 3.5  # log-odds over the threshold, summed over steps in a row, that a new talker needs
_WELL_HEARD = math.radians(2.5)  # the `step_std` of a step that counts in full toward that
_FIRST_RATE = math.radians(12)  # per s: how fast a new talker may be moving
_SWERVE = math.radians(11) ** 2  # growth of the rate's variance, per s
_FIDGET = math.radians(1.5) ** 2  # growth of the azimuth's variance, per s
_STOPPING = 1.5  # s: a silent walker is taken to slow down
_COAST, _TRUST = 0.15, 3.0  # after so many s unseen, the rate is at most so many times the lasting one
_TRAIL = 0.6  # s for which a candidate may stay behind a walker who pauses
# A talker who has moved lately, or is too new to tell, is sought further away while nothing places them.
_FIRST_PACE, _STILL_PACE = math.radians(20), math.radians(3)  # per s
_PACING = 0.3  # how fast the pace follows the rate
_REACH = 3.5  # times the way that they would have gone at that pace,
_FURTHEST = math.radians(20)  # up to this beyond the gate,
_LOST = 3.0  # and for this many seconds
_STRENGTHENING = 0.08  # for each step; slow, so that the lead does not change with every syllable
_PASSING_RATE = math.radians(8)  # per s: two talkers who close in this fast are passing each other
_LASTING = 0.04  # for each step; a talker who stops beside another seems to drift for a moment
_LONGEST_PASS = 2.0  # s


def _log_odds(probability: float) -> float:
    return math.log((probability + 1e-4) / (1.0001 - probability))


class _Track:
    """Plain floats, since NumPy's overhead would be most of the cost."""

    def __init__(self, candidate: Candidate, time: float) -> None:
        self.id = 0  # until there is enough evidence
        self.evidence = self.strength = 0.0
        self.steps = 0
        self.azimuth, self.rate = candidate.azimuth, 0.0
        self.variance, self.covariance, self.rate_variance = _GATE**2, 0.0, _FIRST_RATE**2
        self.elevation, self.elevation_std = 0.0, math.nan
        self.latest, self.last_spoke, self.last_measured = candidate, time, time
        self.speaking = False
        self.pace = _FIRST_PACE
        self.lasting_rate = 0.0  # over the last seconds of measurements
        self.unseen = 0.0  # s since a candidate last told much of where they are

    def predict(self, seconds: float, *, silent: bool) -> None:
        self.unseen += seconds
        if self.unseen > _COAST:  # the last word of somebody who sits still must not set them adrift
            low, high = sorted((0.0, _TRUST * self.lasting_rate))
            self.rate = min(max(self.rate, low), high)
        kept = math.exp(-seconds / _STOPPING) if silent else 1.0
        travel = _STOPPING * (1 - kept) if silent else seconds
        self.azimuth = wrap(self.azimuth + travel * self.rate)
        self.rate *= kept
        if not silent:
            self.variance += travel * (2 * self.covariance + travel * self.rate_variance)
            self.covariance += travel * self.rate_variance
            self.rate_variance += _SWERVE * seconds
        self.variance += _FIDGET * seconds + (travel * self.rate) ** 2 * silent

    def measure(self, candidate: Candidate, time: float) -> None:
        surprise = wrap(candidate.azimuth - self.azimuth)
        # Candidates in a row share most of their audio, so each says less than its deviation suggests.
        total = self.variance + (candidate.step_std or 1.4 * candidate.azimuth_std) ** 2
        gain, rate_gain = self.variance / total, self.covariance / total
        self.azimuth = wrap(self.azimuth + gain * surprise)
        self.rate += rate_gain * surprise
        self.rate_variance -= rate_gain * self.covariance
        self.variance *= 1 - gain
        self.covariance *= 1 - gain
        self.steps += 1
        self.lasting_rate += _LASTING * (self.rate - self.lasting_rate)
        self.unseen *= (1 - gain) ** 5
        self.pace += _PACING * gain * (abs(self.rate) - self.pace)
        self.last_measured = time
        if math.isnan(candidate.elevation):
            self.elevation, self.elevation_std = 0.0, math.nan
        elif math.isnan(self.elevation_std):
            self.elevation, self.elevation_std = candidate.elevation, candidate.elevation_std
        else:
            share = 1 / (1 + 3 * (candidate.elevation_std / self.elevation_std) ** 2)
            self.elevation += share * (candidate.elevation - self.elevation)
            self.elevation_std += share * (candidate.elevation_std - self.elevation_std)

    def is_near(self, candidate: Candidate) -> bool:
        walked = max(self.pace - _STILL_PACE, 0) * self.unseen * (self.unseen < _LOST)
        reach, behind = _GATE + min(_REACH * walked, _FURTHEST), -_TRAIL * self.rate
        return min(behind, 0) - reach < wrap(candidate.azimuth - self.azimuth) < max(behind, 0) + reach

    def mismatch(self, candidate: Candidate) -> float:
        """Negative log-likelihood, in favour of tracks that have been heard for long."""
        walked = self.pace * min(self.unseen, _LOST)
        variance = self.variance + candidate.azimuth_std**2 + (_GATE / 4) ** 2 + walked**2
        distance = wrap(candidate.azimuth - self.azimuth) ** 2 / variance
        return 0.5 * (distance + math.log(variance)) - math.log(min(self.steps, 30))

    def speaker(self) -> Speaker:
        std = math.sqrt(min(self.variance + 0.5 * self.latest.azimuth_std**2, math.pi**2 / 3))
        elevation = math.nan if math.isnan(self.elevation_std) else self.elevation
        confidence = self.latest.confidence
        return Speaker(
            self.id, self.speaking, self.azimuth, std, elevation, self.elevation_std, confidence, self.last_spoke
        )


class Tracker:
    """Angles are in the array's frame as it lies now."""

    def __init__(self, min_confidence: float, hold_time: float, first_id: int) -> None:
        self._min_confidence, self._hold_time, self.next_id = min_confidence, hold_time, first_id
        self.clear()

    def clear(self) -> None:
        self._tracks: list[_Track] = []
        self._time = 0.0

    def turn(self, rotation: np.ndarray) -> None:
        """`rotation` takes directions from the array's last frame to its new one."""
        for track in self._tracks:
            x, y, z = (rotation @ unit_vectors(track.azimuth, track.elevation)).tolist()
            track.azimuth, track.elevation = wrap(math.atan2(y, x)), math.atan2(z, math.hypot(x, y))

    def update(self, time: float, candidates: Sequence[Candidate], *, muted: bool = False) -> tuple[Speaker, ...]:
        """The talkers at `time`: those speaking first, then by strength."""
        for track in self._tracks:
            track.speaking = track.speaking and not muted and time - track.last_spoke <= RELEASE
            track.predict(time - self._time, silent=not track.speaking)
        self._time = time
        self._tracks = [t for t in self._tracks if t.speaking or time - t.last_spoke <= max(self._hold_time, RELEASE)]
        self._assign([c for c in candidates if c.confidence >= self._min_confidence], time)
        self._tracks = [t for t in self._tracks if t.id or t.last_spoke == time]
        known = [t for t in self._tracks if t.id and (t.speaking or time - t.last_spoke <= self._hold_time)]
        known.sort(key=lambda track: (not track.speaking, -track.strength))
        return tuple(track.speaker() for track in known)

    def _assign(self, candidates: list[Candidate], time: float) -> None:
        pairs = sorted(
            (track.mismatch(candidate), number, index)
            for number, candidate in enumerate(candidates)
            for index, track in enumerate(self._tracks)
            if track.is_near(candidate)
        )
        chosen: dict[int, _Track] = {}
        for _, number, index in pairs:
            if number not in chosen and self._tracks[index] not in chosen.values():
                chosen[number] = self._tracks[index]
        unheard = [t for t in self._tracks if t.speaking and t not in chosen.values()]
        contested = {number for _, number, _ in pairs}
        for number, candidate in enumerate(candidates):
            track = chosen.get(number)
            if track is None:
                if number in contested:
                    continue
                self._tracks.append(track := _Track(candidate, time))
            # Two talkers who pass each other give one candidate between them: both coast until they part.
            passing = [other for other in unheard if self._passing(track, other, time)]
            if not passing:
                track.measure(candidate, time)
            for heard in (track, *passing):
                self._hear(heard, candidate, time)

    @staticmethod
    def _passing(one: _Track, other: _Track, time: float) -> bool:
        return (
            one.speaking
            and abs(wrap(one.azimuth - other.azimuth)) < 1.2 * _GATE
            and abs(one.lasting_rate - other.lasting_rate) > _PASSING_RATE
            and min(one.steps, other.steps) > 10
            and time - other.last_measured < _LONGEST_PASS
        )

    def _hear(self, track: _Track, candidate: Candidate, time: float) -> None:
        track.latest, track.last_spoke = candidate, time
        track.strength += _STRENGTHENING * (candidate.strength - track.strength)
        if not track.id:
            surplus = _log_odds(candidate.confidence) - _log_odds(self._min_confidence)
            if track.evidence + surplus < _BIRTH:
                # A step that heard little of them only repeats the last one's opinion.
                track.evidence += surplus * min((_WELL_HEARD / (candidate.step_std or _WELL_HEARD)) ** 2, 1)
                return
            track.id, self.next_id = self.next_id, self.next_id + 1
        track.speaking = True
