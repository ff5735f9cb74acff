"""The fine detail that keypoints and cells miss: GPS noise, and a walker's weaving."""

import numpy as np

from ...compiled import in_parallel, kernel
from ...harmonize.paths import Paths, norm

MEMORY = 40.0  # seconds over which a deviation persists
LEAST, MOST = 1.5, 12.0  # metres


def wander(
    fixes: Paths, seconds: np.ndarray, length: np.ndarray, random: np.random.Generator, t=None
) -> Paths:
    """Fixes with drifting noise, as strong as it takes, within limits, to make up each trip's length."""
    noise = random.standard_normal((len(seconds), 2)).view(complex)[:, 0]
    stretch = length / np.maximum(fixes.length, 1e-3)
    in_parallel(_add, len(fixes), fixes.points, fixes.offsets, seconds, stretch, noise, MEMORY, LEAST, MOST)
    return Paths(noise, fixes.offsets)


@kernel
def _length(points: np.ndarray, drift: np.ndarray, scale: float) -> float:
    total = 0.0
    for i in range(1, len(points)):
        total += norm(points[i] - points[i - 1] + scale * (drift[i] - drift[i - 1]))
    return total


@kernel
def _add(
    start: int,
    stop: int,
    all_points: np.ndarray,
    offsets: np.ndarray,
    all_seconds: np.ndarray,
    stretch: np.ndarray,
    noise: np.ndarray,
    memory,
    least,
    most,
) -> None:
    """Turn white `noise`, in place, into the points plus drift."""
    for trip in range(start, stop):
        span = slice(offsets[trip], offsets[trip + 1])
        points, seconds, drift = all_points[span], all_seconds[span], noise[span]
        for i in range(1, len(points)):
            kept = np.exp((seconds[i - 1] - seconds[i]) / memory)
            drift[i] = kept * drift[i - 1] + np.sqrt(1 - kept**2) * drift[i]
        for i in range(len(points)):
            drift[i] *= min(1.0, min(seconds[i], seconds[-1] - seconds[i]) / memory)  # the ends stay put
        wanted, low, high = stretch[trip] * _length(points, drift, 0.0), least, most
        for _ in range(6):
            middle = (low + high) / 2
            low, high = (middle, high) if _length(points, drift, middle) < wanted else (low, middle)
        for i in range(len(points)):
            drift[i] = points[i] + low * drift[i]
