"""Random microphone arrays."""

import numpy as np
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from ssl_bnp.angles import unit_vectors
from ssl_bnp.training.signals import log_uniform


def random_array(rng: np.random.Generator) -> np.ndarray:
    """Microphones in free air: mostly the compact boards that robots carry, and now and then any other layout."""
    kind = rng.choice(["ring", "grid", "line", "scatter", "solid"], p=[0.67, 0.07, 0.08, 0.09, 0.09])
    radius = log_uniform(rng, 0.017, 0.07) if rng.random() < 0.76 else log_uniform(rng, 0.06, 0.34)
    if kind == "ring":
        count = rng.choice([3, 3, 4, 4, 4, 4, 4, 4, 4, 5, 6, 6, 6, 7, 8, 8, 12, 12, 14])
        radius = rng.uniform(0.05, 0.14) if count == 3 and rng.random() < 0.6 else radius
        radius = rng.uniform(0.018, 0.035) if count == 4 and rng.random() < 0.3 else radius
        points = unit_vectors(2 * np.pi * np.arange(count) / count)
        points = np.vstack([points, np.zeros(3)]) if rng.random() < 0.15 else points
        points = points[1:] if count > 3 and rng.random() < 0.1 else points  # one has been dropped
    elif kind == "grid":
        columns, rows = rng.choice([2, 2, 2, 3, 4], 2)
        points = np.array([[x, y, 0.0] for x in range(columns) for y in range(rows)]) * rng.uniform(0.7, 1.3, 3)
    elif kind == "line":
        count = rng.choice([2, 2, 3, 4, 4, 6, 8])
        points = np.outer(np.arange(count) + rng.choice([0, 0.3]) * rng.uniform(-1, 1, count), [0, 1, 0])
    else:
        points = _scattered(
            rng, rng.choice([4, 4, 4, 5, 6, 8, 8, 12, 20]), rng.choice([0.2, 0.6, 1]) * (kind == "solid")
        )
    points = points - points.mean(0)
    points = points * radius / np.linalg.norm(points, axis=1).max()
    if kind == "line":
        return points
    tilt = min(rng.uniform(5, 100), 90) if kind != "solid" and rng.random() < 0.09 else 0
    return Rotation.from_euler("zy", [rng.uniform(0, 360), tilt], degrees=True).apply(points)


def random_head(rng: np.random.Generator) -> np.ndarray:
    """Microphones in the surface of a sphere round the origin: a belt, a crown, pairs to each side, or anywhere."""
    kind = rng.choice(["belt", "pairs", "scatter"], p=[0.3, 0.55, 0.15])
    if kind == "belt":
        count = rng.choice([4, 4, 6, 6, 8])
        points = unit_vectors(2 * np.pi * np.arange(count) / count, rng.choice([0, rng.uniform(0, 1)]))
    elif kind == "scatter":
        points = _scattered(rng, rng.choice([4, 6, 8]), 1)
    elif rng.random() < 0.75:
        front, back = np.radians(rng.uniform([25, 105], [70, 155]))
        points = unit_vectors(np.array([front, -front, back, -back]), np.radians(rng.uniform(0, 62, 2)).repeat(2))
    else:
        points = unit_vectors(np.radians([90, -90, 0, 180]), np.radians(rng.uniform([-10, 20], [15, 60])).repeat(2))
    return points * (rng.uniform(0.05, 0.1) if rng.random() < 0.75 else rng.uniform(0.1, 0.19))


def _scattered(rng: np.random.Generator, count: int, height: float) -> np.ndarray:
    """Points on a unit sphere that is squashed to `height`, and not too close together."""
    draws = rng.standard_normal((12, count, 3))
    draws /= np.linalg.norm(draws, axis=-1, keepdims=True)
    return np.asarray(max(draws * [1, 1, height], key=lambda draw: pdist(draw).min()))
