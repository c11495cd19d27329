"""Whether a candidate can be a track's: a likelihood-ratio gate (Blackman and Popoli, 1999), on the sphere.

    score = log( prior odds of the track * density of the innovation / density of new talkers )

The gate is score > 0, so it follows the track's covariance, and a track that could be anywhere takes nobody.
Innovations are arcs, not differences of azimuth, which mean little overhead.
"""

import cmath
import math

from ssl_bnp.angles import unit_vector
from ssl_bnp.evidence import Candidate
from ssl_bnp.tracking.odometry import Pose
from ssl_bnp.tracking.track import Track

SCATTER = math.radians(4)  # of arc: how far a room moves the direction of one place from word to word
RETURN_ODDS = 3.0  # that a voice is a given silent talker's and not a newcomer's, before its direction is known
SPEAKING_ODDS = 20.0  # the same for a talker who has just spoken
BREATH_TIME = 0.7  # s of silence over which those odds fade
FAMILIAR_TIME = 1.0  # s of speech from which a talker has those odds in full
LEAVING_TIME = 3.0  # s in which a silent walker is likely to have gone
_TRAVELLED = 0.2  # m since a talker's last bearing, from which their distance matters
_OUT_OF_REACH = math.cos(math.radians(50))  # saves weighing the far pairs, which are most
_OVERHEAD = math.radians(60)
_ELEVATION_SCATTER = math.radians(15)
_WALKING = 0.9  # the probability from which a silent talker is also sought along their course


def common_level(track: Track, candidate: Candidate) -> float:
    """The cosine of the lower elevation: one alone may be too high, as a flat array's often is."""
    if math.isnan(candidate.elevation):
        return 1.0
    return math.cos(min(abs(track.elevation), abs(candidate.elevation)))


def score(track: Track, candidate: Candidate, time: float, pose: Pose | None) -> float:
    if (
        math.cos(candidate.azimuth - track.azimuth) < _OUT_OF_REACH
        and abs(track.elevation) < _OVERHEAD
        and (track.speaking or not track.parallax)
    ):
        return -math.inf
    level = common_level(track, candidate)
    density, place = _density(track, candidate, level, time), track.triangulation
    if pose and place and not track.speaking and abs(pose.origin - place.origin) > _TRAVELLED:
        # Seen from elsewhere, an unknown distance gives no bell curve.
        bearing = cmath.phase(pose.on_floor(unit_vector(candidate.azimuth, track.elevation)))
        standing = place.density(time, pose.origin, bearing, candidate.azimuth_std**2 + (SCATTER / level) ** 2 / 2)
        density = max(standing / level, density if track.motion.lately_walking > _WALKING else 0.0)
    if density < 1e-9:
        return -math.inf
    odds = RETURN_ODDS + (SPEAKING_ODDS - RETURN_ODDS) * math.exp((track.last_spoke - time) / BREATH_TIME)
    odds *= min(0.5 + 0.5 * track.heard / FAMILIAR_TIME, 1.0)
    variance = _ELEVATION_SCATTER**2 + candidate.elevation_std**2 + track.elevation_std**2
    if not math.isnan(variance):  # with Cauchy's tails, since an elevation is often far off
        odds /= 1 + (candidate.elevation - track.elevation) ** 2 / (2 * variance)
    return math.log(odds * density * math.tau)


def _density(track: Track, candidate: Candidate, level: float, time: float) -> float:
    own = candidate.azimuth_std**2 + (track.parallax_variance if track.parallax else 0.0)
    density = 0.0
    standing, (walking, walking_at, walking_variance) = track.hypotheses
    walking *= math.exp((track.last_spoke - time) / LEAVING_TIME)
    for probability, azimuth, variance in standing, (walking, walking_at, walking_variance):
        across = math.sin((candidate.azimuth - azimuth) / 2)
        total = (variance + own) * level * level + SCATTER**2
        if level < math.cos(_OVERHEAD):  # the way to the opposite azimuth leads over the zenith, along the elevation
            total += across * across * (candidate.elevation_std**2 + track.elevation_std**2)
        innovation = 2 * math.asin(level * across)
        density += probability * math.exp(-0.5 * innovation * innovation / total) / math.sqrt(math.tau * total)
    return density
