"""The fine detail that keypoints and cells miss: GPS noise, and a walker's weaving."""

import numpy as np

from ...geo import earth
from ...geo.paths import Paths, norm
from ...runtime.compiled import inner, kernel
from ...runtime.parallel import in_slices

LEAST_DRIFT, MOST_DRIFT = 2.0, 16.0  # size of the drift in the plane, roughly metres
ROAD_DRIFT, ROAD_MOST = 9.0, 15.0  # metres
# A deviation persists for at least these seconds and metres, so it changes little during a stop.
PERSIST_SECONDS, PERSIST_METRES = 10.0, 20.0
STILL_SECONDS = 120.0  # for which it persists when standing
FADE_SECONDS = 30.0  # at each end of a trip


def with_gps_noise(
    fixes: Paths, seconds: np.ndarray, length: np.ndarray, drives: np.ndarray, random: np.random.Generator
) -> Paths:
    """Fixes with drifting noise, as strong as it takes, within limits, to make up each trip's length.

    A trip that `drives` on a network has its length from the map, and keeps within ROAD_MOST of its road.
    """
    points = random.standard_normal((len(seconds), 2)).view(complex)[:, 0]
    stretch = length / np.maximum(fixes.length, 1e-3)
    in_slices(_drift, len(fixes), fixes.points, fixes.offsets, seconds, stretch, drives, points)
    return Paths(points, fixes.offsets)


@inner
def _length(points: np.ndarray, drift: np.ndarray, scale: float) -> float:
    total = 0.0
    for i in range(1, len(points)):
        total += norm(points[i] - points[i - 1] + scale * (drift[i] - drift[i - 1]))
    return total


@kernel
def _drift(
    start: int,
    stop: int,
    fixes: np.ndarray,
    offsets: np.ndarray,
    times: np.ndarray,
    stretch: np.ndarray,
    drives: np.ndarray,
    noise: np.ndarray,
) -> None:
    """Turn white `noise`, in place, into the fixes plus drift."""
    for trip in range(start, stop):
        span = slice(offsets[trip], offsets[trip + 1])
        points, seconds, drift = fixes[span], times[span], noise[span]
        rough = drift[0]
        for i in range(1, len(points)):
            wait, step = seconds[i] - seconds[i - 1], norm(points[i] - points[i - 1])
            kept = np.exp(-min(wait / PERSIST_SECONDS, step / PERSIST_METRES + wait / STILL_SECONDS))
            # Filtered twice, so that its speed is continuous. Each filter keeps a variance of 1.
            rough = kept * rough + np.sqrt(1 - kept**2) * drift[i]
            drift[i] = kept * drift[i - 1] + rough * (1 - kept**2) / np.sqrt(1 + kept**2)
        for i in range(len(points)):  # the ends stay put
            fade = min(1.0, min(seconds[i], seconds[-1] - seconds[i]) / FADE_SECONDS)
            drift[i] *= fade * fade * (3 - 2 * fade)
        if drives[trip]:
            units = np.cosh(points[0].imag / earth.RADIUS)
            for i in range(len(points)):
                drift[i] = points[i] + drift[i] * units / np.hypot(1 / ROAD_DRIFT, norm(drift[i]) / ROAD_MOST)
            continue
        wanted, low, high = stretch[trip] * _length(points, drift, 0.0), LEAST_DRIFT, MOST_DRIFT
        for _ in range(5):
            middle = (low + high) / 2
            low, high = (middle, high) if _length(points, drift, middle) < wanted else (low, middle)
        for i in range(len(points)):
            drift[i] = points[i] + high * drift[i]
