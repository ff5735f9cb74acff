"""Trips resampled to evenly spaced points, so that no score depends on how often a device logs.

The points are spaced in three dimensions. `Paths.evenly_spaced` works in the Mercator plane, whose scale
changes with latitude, so its points are not evenly spaced on the ground and would give other scores.
"""

import numpy as np

from ..data.dataset import TripDataset
from ..data.trips import Trips
from ..geo import earth
from ..geo.paths import Paths
from ..runtime.compiled import kernel
from ..runtime.parallel import in_slices

POINTS = 120


def resample(trips: Trips, start: int = 0, stop: int | None = None) -> np.ndarray:
    """(trips, 3, POINTS): x, y and z in kilometres from the Earth's centre."""
    offsets = trips.offsets[start : None if stop is None else stop + 1]
    fixes = slice(offsets[0], offsets[-1])
    return _evenly_spaced(earth.to_space(trips.lat[fixes], trips.lon[fixes]) / 1000, offsets - offsets[0])


def resample_dataset(dataset: TripDataset) -> np.ndarray:
    """`resample`, with no more than a batch of fixes in memory."""

    def fill(start: int, stop: int, rows: np.ndarray, batch: Trips) -> None:
        paths[rows[start:stop]] = resample(batch, start, stop)

    paths = np.empty((len(dataset), 3, POINTS))
    for rows, batch in dataset.batches():
        in_slices(fill, len(rows), rows, batch)
    return paths


def resample_paths(paths: Paths) -> np.ndarray:
    """`resample`, for paths in the plane."""
    return _evenly_spaced(earth.to_space(*earth.from_plane(paths.points)) / 1000, paths.offsets)


def length_km(paths: np.ndarray) -> np.ndarray:
    """The lengths of resampled trips. GPS noise inflates them far less than it does `Trips.length`."""
    steps = np.diff(paths)
    return np.sqrt(np.einsum("tap,tap->tp", steps, steps)).sum(axis=1)


@kernel
def _evenly_spaced(fixes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    paths = np.empty((len(offsets) - 1, 3, POINTS))
    for trip in range(len(paths)):
        own = fixes[offsets[trip] : offsets[trip + 1]]
        along = distances_from_start(own)
        interpolate(own, along, along[-1] / (POINTS - 1), paths[trip].T)
    return paths


@kernel
def distances_from_start(fixes: np.ndarray) -> np.ndarray:
    along = np.zeros(len(fixes))
    for i in range(1, len(fixes)):
        along[i] = along[i - 1] + euclidean(fixes[i], fixes[i - 1])
    return along


@kernel
def interpolate(fixes: np.ndarray, scale: np.ndarray, spacing: float, points: np.ndarray) -> None:
    """Fill (n, 3) points from the first fix on, evenly spaced by the fixes' `scale`: distance or time."""
    i = 1
    for point in range(len(points)):
        target = scale[0] + point * spacing
        while i < len(fixes) - 1 and scale[i] < target:
            i += 1
        share = (target - scale[i - 1]) / (scale[i] - scale[i - 1]) if scale[i] > scale[i - 1] else 0.0
        for axis in range(3):
            points[point, axis] = fixes[i - 1, axis] + share * (fixes[i, axis] - fixes[i - 1, axis])


@kernel
def euclidean(p: np.ndarray, q: np.ndarray) -> float:
    return np.sqrt((p[0] - q[0]) ** 2 + (p[1] - q[1]) ** 2 + (p[2] - q[2]) ** 2)
