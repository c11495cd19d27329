"""Which candidate is whose: greedy nearest neighbour by the gate's score, with merged measurements.

Two talkers who pass each other give one candidate for a while (Chang and Bar-Shalom, 1984). It counts for both,
with their separation as its error, so that each keeps their course until they part.
"""

import math
from collections.abc import Sequence

from ssl_bnp.angles import wrap
from ssl_bnp.evidence import Candidate
from ssl_bnp.tracking.gating import score
from ssl_bnp.tracking.odometry import Pose
from ssl_bnp.tracking.track import Track

RESOLUTION = math.radians(22)  # talkers who are closer may give one candidate
PASSING_RATE = math.radians(6)  # per s: two whose rates differ by this much are passing each other
LONGEST_PASS = 3.5  # s
SURE = 0.9  # the confidence from which a candidate wakes a silent talker anywhere in their gate
_EDGE = 1.5  # the score under which a candidate lies at the edge of a gate
_DROPOUT = 0.5  # s; a talker who was heard so lately may be hidden, and not silent


def assign(
    tracks: Sequence[Track], candidates: Sequence[Candidate], time: float, pose: Pose | None
) -> dict[int, Track]:
    """The track of each candidate that has one, by the candidate's index."""
    pairs = []
    for number, candidate in enumerate(candidates):
        for index, track in enumerate(tracks):
            least = _EDGE if track.id and not track.speaking and candidate.confidence < SURE else 0.0
            if (fit := score(track, candidate, time, pose)) > least:
                pairs.append((-fit, number, index))
    pairs.sort()
    chosen: dict[int, Track] = {}
    for _, number, index in pairs:
        if number not in chosen and tracks[index] not in chosen.values():
            chosen[number] = tracks[index]
    return chosen


def is_hidden(track: Track, behind: Track, time: float) -> bool:
    """Whether `track`, which got no candidate, is passing `behind` one that did."""
    return (
        time - track.last_spoke < _DROPOUT
        and abs(wrap(track.azimuth - behind.azimuth)) < RESOLUTION
        and abs(track.motion.lasting_rate - behind.motion.lasting_rate) > PASSING_RATE
        and min(track.heard, behind.heard) > 1.0
        and time - track.last_alone < LONGEST_PASS
    )


def ambiguity(one: Track, other: Track) -> float:
    """The variance of a candidate that two tracks share."""
    return wrap(one.azimuth - other.azimuth) ** 2 + (RESOLUTION / 3) ** 2
