"""A talker's own motion in azimuth: an interacting multiple model filter (IMM; Blom and Bar-Shalom, 1988).

    standing:  azimuth' = azimuth + sway
    walking:   azimuth' = azimuth + rate dt,  rate' = rate + white acceleration

Each model has a Kalman filter. A step mixes them by the chance that the talker has set off or stopped, and a
measurement weighs them by the likelihood of their innovations. Plain floats, since NumPy would be slower.
"""

import math

from ssl_bnp.angles import wrap

# Angles are those of somebody about 2 m away.
SWAY = math.radians(1.0) ** 2  # per s: process noise of a standing talker's azimuth
ACCELERATION = math.radians(4.5) ** 2  # per s: process noise of a walker's rate
SWERVE = 0.5  # s: a straight walk past the array changes the rate by up to about its square
WALKING_RATE = math.radians(20)  # per s: the deviation of the rate of somebody who sets off
STANDING_TIME, WALKING_TIME = 30.0, 10.0  # s that each lasts, on average
COASTING_TIME = 3.0  # s for which an unheard walker is expected to keep their course
SHORTEST_WALK = 1.0  # s; a briefer drift is as likely the room's echo of a last word
_WALKING_SHARE = 0.1  # of new talkers

_OUTLIER = 3.0**2  # squared deviations from which a measurement counts for less
Hypothesis = tuple[float, float, float]  # probability, azimuth, variance


def _process_noise(rate: float) -> float:
    """Of a walker's rate, per s."""
    return ACCELERATION + SWERVE * rate**4


class AzimuthFilter:
    def __init__(self, azimuth: float, variance: float) -> None:
        self.walking = self.lately_walking = _WALKING_SHARE  # probabilities
        self._standing_at, self._standing_variance = azimuth, variance
        self._walking_at, self._rate = azimuth, 0.0  # unwrapped alike, so that the two can be mixed
        self._variance, self._covariance, self._rate_variance = variance, 0.0, WALKING_RATE**2

    @property
    def lasting_rate(self) -> float:
        """The rate, as far as it has lasted long enough to be a walk."""
        return min(self.walking, self.lately_walking) * self._rate

    def shift(self, angle: float, variance: float = 0.0) -> None:
        """The array's own motion has moved the talker by `angle`, give or take `variance`."""
        self._standing_at += angle
        self._walking_at += angle
        self._standing_variance += variance
        self._variance += variance

    def forecast(self, seconds: float) -> tuple[Hypothesis, Hypothesis]:
        """Where the talker is `seconds` after the last step, if they stand and if they walk. Changes nothing."""
        if not seconds:
            standing = 1 - self.walking, self._standing_at, self._standing_variance
            return standing, (self.walking, self._walking_at, self._variance)
        kept = math.exp(-seconds / COASTING_TIME)
        travel, sway = COASTING_TIME * (1 - kept), SWAY * seconds
        walking = self.walking
        if walking > self.lately_walking:
            walking += (self.lately_walking - walking) * min(2 * seconds / SHORTEST_WALK, 1.0)
        spread = 2 * self._covariance + travel * (self._rate_variance + _process_noise(self._rate) * travel / 3)
        # They may have stopped anywhere on the way.
        stopping = (self._rate * travel * (1 - kept)) ** 2 / 3
        return (
            (1 - walking, self._standing_at, self._standing_variance + sway),
            (walking, self._walking_at + travel * self._rate, self._variance + travel * spread + stopping + sway),
        )

    def resume(self, seconds: float) -> None:
        """Take the forecast over a silence as the state."""
        (_, _, self._standing_variance), (self.walking, self._walking_at, self._variance) = self.forecast(seconds)
        kept = math.exp(-seconds / COASTING_TIME)
        self._covariance = kept * (self._covariance + COASTING_TIME * (1 - kept) * self._rate_variance)
        self._rate_variance += (1 - kept**2) * (WALKING_RATE**2 - self._rate_variance)
        self._rate *= kept
        self.walking += (1 - kept) * (_WALKING_SHARE - self.walking)

    def predict(self, seconds: float) -> None:
        """Mix the models, and move each on by one step."""
        stops, starts = self.walking * seconds / WALKING_TIME, (1 - self.walking) * seconds / STANDING_TIME
        self.walking += starts - stops
        stopped, started = stops / (1 - self.walking), starts / self.walking  # shares of each model's newcomers
        apart, rate, standing_variance = self._walking_at - self._standing_at, self._rate, self._standing_variance
        excess, went_on = self._variance - standing_variance, 1 - started
        self._standing_at += stopped * apart
        self._standing_variance += stopped * (excess + (1 - stopped) * apart * apart) + SWAY * seconds
        variance = standing_variance + went_on * (excess + started * apart * apart)
        covariance = went_on * (self._covariance + started * apart * rate)
        rate_variance = went_on * (self._rate_variance + started * rate * rate) + started * WALKING_RATE**2

        self._rate = went_on * rate
        self._walking_at += self._rate * seconds - started * apart
        self._variance = variance + seconds * (2 * covariance + seconds * rate_variance + SWAY)
        self._covariance = covariance + seconds * rate_variance
        self._rate_variance = rate_variance + _process_noise(rate) * seconds

    def correct(self, azimuth: float, variance: float, age: float, seconds: float) -> None:
        """Take a measurement of where the talker was `age` ago, which stands for `seconds` of sound."""
        standing_innovation = wrap(azimuth - self._standing_at)
        innovation = wrap(azimuth - self._walking_at + age * self._rate)
        cross, rate_cross = self._variance - age * self._covariance, self._covariance - age * self._rate_variance
        standing_total, total = self._standing_variance + variance, cross - age * rate_cross + variance
        standing_distance, distance = standing_innovation**2 / standing_total, innovation**2 / total
        # Student's t with four degrees of freedom: an echo now and then gives an outlier.
        ratio = math.sqrt(standing_total / total) * ((4 + standing_distance) / (4 + distance)) ** 2.5
        odds = ratio * self.walking / (1 - self.walking)
        self.walking = min(max(odds / (1 + odds), 1e-4), 1 - 1e-4)
        self.lately_walking += seconds / SHORTEST_WALK * (self.walking - self.lately_walking)
        if (nearest := min(standing_distance, distance)) > _OUTLIER:
            extra = variance * (nearest / _OUTLIER - 1)
            standing_total, total = standing_total + extra, total + extra

        gain = self._standing_variance / standing_total
        self._standing_at += gain * standing_innovation
        self._standing_variance *= 1 - gain
        gain, rate_gain = cross / total, rate_cross / total
        self._walking_at += gain * innovation
        self._rate += rate_gain * innovation
        self._rate_variance -= rate_gain * rate_cross
        self._variance -= gain * cross
        self._covariance -= gain * rate_cross
