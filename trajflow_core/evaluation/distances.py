"""Distances between sets of paths, each (paths, 3, points): pair by pair, or to the nearest."""

import numpy as np
from scipy.spatial import KDTree

from ..runtime.compiled import inner, kernel
from ..runtime.parallel import in_slices
from .frechet import continuous_frechet
from .warping import larger, warp

MEASURES = ("dtw", "discrete_frechet", "continuous_frechet")
DTW, DISCRETE, CONTINUOUS = range(3)
FIRST, LAST, LOW, HIGH, CENTRE, STRETCHES = range(6)  # the points of an outline; the last are several
MOST_STRETCHES = 12
GUESSES = 8


def paired(a: np.ndarray, b: np.ndarray, measure: str) -> np.ndarray:
    """The distance from each path of `a` to the same row of `b`."""
    return np.concatenate(in_slices(pair_up, len(a), a, b, MEASURES.index(measure)))


class Neighbours:
    """Paths among which to find the nearest. The answers are exact: lower bounds only spare work."""

    def __init__(self, paths: np.ndarray) -> None:
        self.paths, self.outlines, self.tree = paths, outlines(paths), KDTree(sketches(paths))
        self.columns = self.outlines[:, :STRETCHES].transpose(1, 2, 0).copy()  # to scan in vector registers

    def nearest(self, paths: np.ndarray, measure: str) -> tuple[np.ndarray, np.ndarray]:
        """For each path, the distance to its nearest neighbour, and which one that is."""
        guesses = self.tree.query(sketches(paths), k=range(1, min(GUESSES, len(self.paths)) + 1))[1]
        arguments = paths, outlines(paths), guesses, self.paths, self.outlines, self.columns
        found = in_slices(search, len(paths), *arguments, MEASURES.index(measure))
        distances, rows = zip(*found, strict=True)
        return np.concatenate(distances), np.concatenate(rows)


def outlines(paths: np.ndarray) -> np.ndarray:
    """(paths, points, 3): the ends, the corners of the box, the mean, and the means of equal stretches."""
    points = paths[..., 0], paths[..., -1], paths.min(axis=2), paths.max(axis=2), paths.mean(axis=2)
    count = min(MOST_STRETCHES, paths.shape[2])
    stretches = np.split(paths[..., : paths.shape[2] // count * count], count, axis=2)
    return np.stack([*points, *(stretch.mean(axis=2) for stretch in stretches)], axis=1)


def sketches(paths: np.ndarray) -> np.ndarray:
    return paths[..., np.linspace(0, paths.shape[2] - 1, 4).astype(int)].reshape(len(paths), -1)


@kernel
def distance(a: np.ndarray, b: np.ndarray, measure: int, limit: float) -> float:
    return continuous_frechet(a, b, limit) if measure == CONTINUOUS else warp(a, b, measure == DTW, limit)


@kernel
def pair_up(start: int, stop: int, a: np.ndarray, b: np.ndarray, measure: int) -> np.ndarray:
    distances = np.empty(stop - start)
    for row in range(start, stop):
        distances[row - start] = distance(a[row], b[row], measure, np.inf)
    return distances


@kernel
def search(
    start: int,
    stop: int,
    paths: np.ndarray,
    own_outlines: np.ndarray,
    guesses: np.ndarray,
    others: np.ndarray,
    other_outlines: np.ndarray,
    columns: np.ndarray,
    measure: int,
) -> tuple[np.ndarray, np.ndarray]:
    distances, rows = np.empty(stop - start), np.empty(stop - start, np.int64)
    for row in range(start, stop):
        path, outline = paths[row], own_outlines[row]
        best, nearest = np.inf, -1
        for other in guesses[row]:
            found = distance(path, others[other], measure, best)
            if found < best:
                best, nearest = found, other
        if measure == DTW:
            bounds = squared_dtw_bounds(outline, columns, min(path.shape[1], others.shape[2]))
        else:
            bounds = squared_frechet_bounds(outline, columns)
        for other in range(len(others)):
            if bounds[other] >= best * best or other == nearest:
                continue
            if measure == DTW and (
                sum_to_box(own_outlines, row, path.shape[1], other_outlines, other) >= best
                or sum_to_box(other_outlines, other, others.shape[2], own_outlines, row) >= best
            ):
                continue
            found = distance(path, others[other], measure, best)
            if found < best:
                best, nearest = found, other
        distances[row - start], rows[row - start] = best, nearest
    return distances, rows


@kernel
def squared_frechet_bounds(own: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The leash spans both pairs of ends, and the gap between the boxes' like sides."""
    bounds = np.empty(others.shape[2])
    for other in range(len(bounds)):
        first = last = side = 0.0
        for axis in range(3):
            first += (own[FIRST, axis] - others[FIRST, axis, other]) ** 2
            last += (own[LAST, axis] - others[LAST, axis, other]) ** 2
            side = larger(side, (own[LOW, axis] - others[LOW, axis, other]) ** 2)
            side = larger(side, (own[HIGH, axis] - others[HIGH, axis, other]) ** 2)
        bounds[other] = larger(side, larger(first, last))
    return bounds


@kernel
def squared_dtw_bounds(own: np.ndarray, others: np.ndarray, points: int) -> np.ndarray:
    """Every point is matched inside the other path's box, on average no nearer to it than their mean is."""
    bounds = np.empty(others.shape[2])
    for other in range(len(bounds)):
        there = back = 0.0
        for axis in range(3):
            there += outside(own[CENTRE, axis], others[LOW, axis, other], others[HIGH, axis, other]) ** 2
            back += outside(others[CENTRE, axis, other], own[LOW, axis], own[HIGH, axis]) ** 2
        bounds[other] = points * points * larger(there, back)
    return bounds


@inner
def sum_to_box(own: np.ndarray, row: int, points: int, others: np.ndarray, other: int) -> float:
    """A tighter and dearer bound on DTW: the same, stretch by stretch of one outline."""
    total = 0.0
    for stretch in range(STRETCHES, own.shape[1]):
        square = 0.0
        for axis in range(3):
            square += (
                outside(own[row, stretch, axis], others[other, LOW, axis], others[other, HIGH, axis]) ** 2
            )
        total += np.sqrt(square)
    return total * (points // (own.shape[1] - STRETCHES))


@kernel
def outside(value: float, low: float, high: float) -> float:
    return larger(0.0, larger(low - value, value - high))
