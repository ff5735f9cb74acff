"""Trips as paths: evenly spaced points in space, so that no score depends on how often a device logs."""

import numpy as np

from ..data.dataset import TripDataset
from ..data.trips import Trips
from ..geo import earth
from ..runtime.compiled import kernel

POINTS = 120


def paths_of(trips: Trips, start: int = 0, stop: int | None = None) -> np.ndarray:
    """(trips, 3, POINTS): x, y and z in kilometres from the Earth's centre."""
    offsets = trips.offsets[start : None if stop is None else stop + 1]
    fixes = slice(offsets[0], offsets[-1])
    return evenly_spaced(earth.to_space(trips.lat[fixes], trips.lon[fixes]) / 1000, offsets - offsets[0])


def paths_in(dataset: TripDataset) -> np.ndarray:
    """The same, with no more than a batch of fixes in memory."""
    paths = np.empty((len(dataset), 3, POINTS))
    for rows, batch in dataset.batches():
        paths[rows] = paths_of(batch)
    return paths


def path_km(paths: np.ndarray) -> np.ndarray:
    """Lengths, which GPS jitter inflates far less than it does the sum of a trip's own steps."""
    steps = np.diff(paths)
    return np.sqrt(np.einsum("tap,tap->tp", steps, steps)).sum(axis=1)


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
