"""Distances between resampled trips, (trips, 3, points) arrays, pair by pair."""

import numpy as np

from ..runtime.compiled import kernel
from ..runtime.parallel import in_slices
from .frechet import continuous_frechet
from .warping import warp

MEASURES = ("dtw", "discrete_frechet", "continuous_frechet")
DTW, DISCRETE, CONTINUOUS = range(3)


def paired(a: np.ndarray, b: np.ndarray, measure: str) -> np.ndarray:
    """The distance from each path of `a` to the same row of `b`."""
    return np.concatenate(in_slices(paired_slice, len(a), a, b, MEASURES.index(measure)))


@kernel
def distance(a: np.ndarray, b: np.ndarray, measure: int, limit: float) -> float:
    return continuous_frechet(a, b, limit) if measure == CONTINUOUS else warp(a, b, measure == DTW, limit)


@kernel
def paired_slice(start: int, stop: int, a: np.ndarray, b: np.ndarray, measure: int) -> np.ndarray:
    distances = np.empty(stop - start)
    for row in range(start, stop):
        distances[row - start] = distance(a[row], b[row], measure, np.inf)
    return distances
