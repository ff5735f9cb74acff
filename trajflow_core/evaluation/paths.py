"""Trips as paths: evenly spaced points in space, so that no score depends on how often a device logs."""

from collections.abc import Iterator

import numpy as np

from .. import earth
from ..compiled import kernel
from ..trips import Trips

POINTS = 120
TRIPS_PER_BATCH = 10_000


def paths_of(trips: Trips) -> np.ndarray:
    """(trips, 3, POINTS): x, y and z in kilometres from the Earth's centre."""
    return evenly_spaced(earth.to_space(trips.lat, trips.lon) / 1000, trips.offsets)


def in_batches(trips: Trips) -> Iterator[np.ndarray]:
    """The paths a few thousand at a time, so that memory does not grow with their number."""
    for start in range(0, len(trips), TRIPS_PER_BATCH):
        yield paths_of(trips.take(slice(start, start + TRIPS_PER_BATCH)))


def path_km(paths: np.ndarray) -> np.ndarray:
    """Lengths, which GPS jitter inflates far less than it does the sum of a trip's own steps."""
    return np.linalg.norm(np.diff(paths), axis=1).sum(axis=1)


@kernel
def evenly_spaced(fixes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    paths = np.empty((len(offsets) - 1, 3, POINTS))
    for trip in range(len(paths)):
        own = fixes[offsets[trip] : offsets[trip + 1]]
        along = np.zeros(len(own))
        for i in range(1, len(own)):
            along[i] = along[i - 1] + apart(own[i], own[i - 1])
        i = 1
        for point in range(POINTS):
            target = along[-1] * point / (POINTS - 1)
            while i < len(own) - 1 and along[i] < target:
                i += 1
            share = (target - along[i - 1]) / (along[i] - along[i - 1]) if along[i] > along[i - 1] else 0.0
            for axis in range(3):
                paths[trip, axis, point] = own[i - 1, axis] + share * (own[i, axis] - own[i - 1, axis])
    return paths


@kernel
def apart(p: np.ndarray, q: np.ndarray) -> float:
    return np.sqrt((p[0] - q[0]) ** 2 + (p[1] - q[1]) ** 2 + (p[2] - q[2]) ** 2)
