"""How each trip moves: its pace, turns and detour, and whether it turns back on itself."""

import numpy as np

from ..data.trips import Trips
from ..geo import earth
from ..runtime.compiled import kernel
from .resampling import distances_from_start, euclidean, interpolate

FEATURES = 9  # km, minutes, speed, detour; the spread, least and most of the pace; the mean and sharpest turn
LEAST_KM = 1e-3  # added to each step, for trips that stand still
STRETCH_KM, STRETCH_STEPS = 0.1, 4  # a reversal is between two such stretches, tried every quarter of one
STRAIGHT = 0.8  # of its length, that the ends of a straight stretch are apart
REVERSED = np.cos(np.radians(150))


def movement_of(trips: Trips) -> tuple[np.ndarray, np.ndarray]:
    """(trips, FEATURES), and a mask of the trips that turn back."""
    return _movement(earth.to_space(trips.lat, trips.lon) / 1000, trips.time, trips.offsets)


@kernel
def _movement(fixes: np.ndarray, time: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    features, reverses = np.zeros((len(offsets) - 1, FEATURES)), np.empty(len(offsets) - 1, np.bool_)
    for trip in range(len(features)):
        first, stop = offsets[trip], offsets[trip + 1]
        _describe(fixes[first:stop], time[first:stop], features[trip])
        reverses[trip] = _turns_back(fixes[first:stop])
    return features, reverses


@kernel
def _describe(fixes: np.ndarray, time: np.ndarray, out: np.ndarray) -> None:
    """The trip is seen once a minute, so that neither GPS noise nor the rate of logging is a clue."""
    seconds = time[-1] - time[0]
    minutes = np.rint(seconds / 60)
    steps = max(3, int(minutes))
    points = np.empty((steps + 1, 3))
    interpolate(fixes, time, seconds / steps, points)
    km = squares = longest = turns = sharpest = before = 0.0
    shortest = np.inf
    for i in range(steps):
        step = euclidean(points[i], points[i + 1]) + LEAST_KM
        km, squares = km + step, squares + step * step
        shortest, longest = min(shortest, step), max(longest, step)
        if i:
            turn = np.arccos(_onward(points[i - 1], points[i], points[i + 1]) / (before * step))
            turns, sharpest = turns + turn, max(sharpest, turn)
        before = step
    mean = km / steps
    out[0], out[1], out[2] = km, minutes, km / seconds
    out[3] = km / (euclidean(points[0], points[-1]) + LEAST_KM)
    out[4], out[5], out[6] = np.sqrt(max(squares / steps / mean**2 - 1, 0.0)), shortest / mean, longest / mean
    out[7], out[8] = turns / (steps - 1), sharpest


@kernel
def _turns_back(fixes: np.ndarray) -> bool:
    along, spacing = distances_from_start(fixes), STRETCH_KM / STRETCH_STEPS
    points = np.empty((int(along[-1] / spacing) + 1, 3))
    interpolate(fixes, along, spacing, points)
    for i in range(STRETCH_STEPS, len(points) - STRETCH_STEPS):
        before, here, after = points[i - STRETCH_STEPS], points[i], points[i + STRETCH_STEPS]
        there, back = euclidean(before, here), euclidean(here, after)
        if (
            min(there, back) > STRAIGHT * STRETCH_KM
            and _onward(before, here, after) < REVERSED * there * back
        ):
            return True
    return False


@kernel
def _onward(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> float:
    """The dot product of the steps from a to b and from b to c."""
    return (b[0] - a[0]) * (c[0] - b[0]) + (b[1] - a[1]) * (c[1] - b[1]) + (b[2] - a[2]) * (c[2] - b[2])
