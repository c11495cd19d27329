"""Random arrays in random rooms, with the flaws of real hardware."""

from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from ssl_bnp.angles import unit_vectors, wrap
from ssl_bnp.arrays.geometry import SPEED_OF_SOUND
from ssl_bnp.simulation.rooms import Room, shortest_rt60
from ssl_bnp.training.sounds import RATE, smooth_curve

PLACES = 7


@dataclass(frozen=True)
class Site:
    microphones: np.ndarray  # (mics, 3) as the localizer is told them
    azimuths: np.ndarray  # (PLACES,)
    elevations: np.ndarray
    responses: np.ndarray  # (PLACES, mics, taps), each at unit energy


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_array(rng: np.random.Generator) -> np.ndarray:
    """Mostly the compact boards that robots carry, and now and then any other layout."""
    kind = rng.choice(["ring", "grid", "line", "scatter", "solid"], p=[0.6, 0.07, 0.1, 0.12, 0.11])
    radius = log_uniform(rng, 0.016, 0.07) if rng.random() < 0.72 else log_uniform(rng, 0.06, 0.25)
    if kind == "ring":
        count = rng.choice([3, 3, 4, 4, 4, 4, 4, 4, 5, 6, 6, 7, 8, 8, 10, 12, 14, 16])
        radius = rng.uniform(0.05, 0.14) if count == 3 and rng.random() < 0.6 else radius
        points = unit_vectors(2 * np.pi * np.arange(count) / count)
        points = np.vstack([points, np.zeros(3)]) if rng.random() < 0.15 else points
        points = points[1:] if count > 3 and rng.random() < 0.1 else points  # one has been dropped
    elif kind == "grid":
        columns, rows = rng.choice([2, 2, 2, 3, 4, 5], 2)
        points = np.array([[x, y, 0.0] for x in range(columns) for y in range(rows)]) * rng.uniform(0.7, 1.3, 3)
    elif kind == "line":
        count = rng.choice([2, 2, 3, 4, 4, 6, 8])
        points = np.outer(np.arange(count) + rng.choice([0, 0.3]) * rng.uniform(-1, 1, count), [0, 1, 0])
    else:
        count = rng.choice([4, 4, 5, 6, 8, 8, 12, 24])
        height = rng.choice([0.2, 0.6, 1]) if kind == "solid" else 0
        draws = rng.standard_normal((12, count, 3))
        draws /= np.linalg.norm(draws, axis=-1, keepdims=True)
        points = max(draws * [1, 1, height], key=lambda draw: pdist(draw).min())
    points = points - points.mean(0)
    points = points * radius / np.linalg.norm(points, axis=1).max()
    return points if kind == "line" else Rotation.from_euler("z", rng.uniform(0, 7)).apply(points)


def random_site(rng: np.random.Generator, *, anechoic: bool = False, steepest: float = 65) -> Site:
    """No place lies more than `steepest` degrees up."""
    stated = random_array(rng)
    is_line = not stated[:, 0].any()
    flawed = rng.random() < 0.5 and not anechoic
    actual = stated + rng.normal(0, rng.uniform(0, 0.0015) * flawed, stated.shape)
    actual *= 1 + flawed * rng.uniform(-0.04, 0.12)  # sound takes longer around a housing
    size, centre, turn, azimuths, elevations, distances = _layout(rng, is_line, steepest)
    rt60 = rng.uniform(0.12, 0.85) if rng.random() < 0.92 else rng.uniform(0.8, 1.2)
    order = 11 if len(stated) > 8 else rng.choice([11, 16])
    rt60 = 0 if anechoic else max(rt60, 1.06 * shortest_rt60(size))
    room = Room(size, rt60, centre + turn.apply(actual), RATE, max_order=order)
    responses = []
    for direction, distance in zip(unit_vectors(azimuths, elevations), distances):
        response = room.responses(centre + turn.apply(direction) * distance)
        if flawed:
            response = _furnished(rng, response, actual, distance)
        responses.append(response / np.sqrt(np.mean(np.sum(response**2, 1))))
    if is_line:
        azimuths = np.arcsin(np.sin(azimuths) * np.cos(elevations))
    heard = np.array(responses, np.float32)
    return Site(stated, azimuths, elevations, _mismatched(rng, heard) if flawed else heard)


def _layout(
    rng: np.random.Generator, is_line: bool, steepest: float
) -> tuple[np.ndarray, np.ndarray, Rotation, np.ndarray, np.ndarray, np.ndarray]:
    """A room's size, the array's centre and turn, and the azimuth, elevation and distance of each place."""
    while True:
        size = rng.uniform([3.2, 3.2, 2.4], [10.5, 8, 4.2])
        centre = rng.uniform([1, 1, 0.4], [size[0] - 1, size[1] - 1, 1.6])
        if rng.random() < 0.15:
            centre[0] = rng.uniform(0.3, 0.8)  # against a wall
        turn = Rotation.from_euler("z", rng.uniform(0, 7))
        highest = np.radians(rng.choice([2, 20, 30, 45, steepest]))
        apart = np.radians(rng.uniform(19, 26))
        places: list[tuple[float, float, float]] = []
        for _ in range(150):
            azimuth = rng.uniform(-1, 1) * (np.pi / 2 if is_line else np.pi)
            elevation = rng.uniform(-0.2, 1) * highest
            distance = rng.uniform(0.9, 2.8) if rng.random() < 0.85 else rng.uniform(0.5, 5)
            point = centre + turn.apply(unit_vectors(azimuth, elevation)) * distance
            free = all(abs(wrap(azimuth - other)) > apart * (1 - 0.3 * is_line) for other, _, _ in places)
            if free and np.all(point > 0.25) and np.all(point < size - 0.25):
                places.append((azimuth, elevation, distance))
            if len(places) == PLACES:
                azimuths, elevations, distances = np.transpose(places)
                return size, centre, turn, azimuths, elevations, distances


def _furnished(rng: np.random.Generator, response: np.ndarray, microphones: np.ndarray, distance: float) -> np.ndarray:
    """Add what a bare box lacks: a talker who faces some way, nearby screens and tables, a scattering board."""
    arrival = int(distance / SPEED_OF_SOUND * RATE) + 40  # the simulator's interpolation filter adds the 40
    direct = response * (np.arange(response.shape[1]) < arrival + 25)
    size = fft.next_fast_len(response.shape[1] + 256, real=True)
    frequencies = fft.rfftfreq(size, 1 / RATE)
    rising = frequencies / frequencies[-1]
    facing = 10 ** ((rng.uniform(-3, 3) + rng.uniform(-5, 6) * rising) / 20)
    spectrum = fft.rfft(response - direct, size) + facing * fft.rfft(direct, size)
    strength = np.sqrt(np.mean(np.sum(direct**2, 1))) * facing
    for _ in range(rng.choice([0, 0, 1, 1, 2, 3])):
        direction = unit_vectors(rng.uniform(0, 7), rng.uniform(-0.6, 0.6))
        delays = arrival / RATE + log_uniform(rng, 0.0006, 0.012) - microphones @ direction / SPEED_OF_SOUND
        small = frequencies / np.hypot(frequencies, log_uniform(rng, 100, 2500))  # reflects short waves only
        spectrum += rng.uniform(0.2, 0.9) * strength * small * np.exp(-2j * np.pi * delays[:, None] * frequencies)
    ripples = [smooth_curve(rng, 8, len(rising)) + 1j * smooth_curve(rng, 8, len(rising)) for _ in microphones]
    spectrum *= np.exp(rng.uniform(0, 0.3) * rising * np.array(ripples))
    return np.asarray(fft.irfft(spectrum, size)[:, : response.shape[1]])


def _mismatched(rng: np.random.Generator, responses: np.ndarray) -> np.ndarray:
    """Give each microphone its own low cut-off and delay, which is where their phases differ."""
    mics, taps = responses.shape[1:]
    size = fft.next_fast_len(taps + 256, real=True)
    frequencies = fft.rfftfreq(size, 1 / RATE)
    cutoffs = rng.uniform(20, 90) * np.exp(rng.normal(0, 0.15, (mics, 1)))
    delays = rng.normal(0, rng.uniform(0, 4e-6), (mics, 1))
    gains = frequencies / (frequencies - 1j * cutoffs) * np.exp(-2j * np.pi * frequencies * delays)
    return np.asarray(fft.irfft(fft.rfft(responses, size) * gains.astype(np.complex64), size)[..., :taps])
