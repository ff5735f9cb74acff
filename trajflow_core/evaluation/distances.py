"""Distances between resampled trips, (trips, 3, points) arrays: pair by pair, or to the nearest."""

import numpy as np
from scipy.spatial import KDTree

from ..runtime.compiled import inner, kernel
from ..runtime.parallel import in_slices
from .frechet import continuous_frechet
from .warping import larger, warp

MEASURES = ("dtw", "discrete_frechet", "continuous_frechet")
DTW, DISCRETE, CONTINUOUS = range(3)
FIRST, LAST, LOW, HIGH, CENTRE, PIECES = range(6)  # rows of an envelope; PIECES is the first of several
MAX_PIECES = 12
FIRST_GUESSES = 8  # neighbours from a k-d tree, measured first so that the lower bounds prune more


def paired(a: np.ndarray, b: np.ndarray, measure: str) -> np.ndarray:
    """The distance from each path of `a` to the same row of `b`."""
    return np.concatenate(in_slices(paired_slice, len(a), a, b, MEASURES.index(measure)))


class ExactNeighbourIndex:
    """Paths among which to find the nearest. The answers are exact: lower bounds only spare work."""

    def __init__(self, paths: np.ndarray) -> None:
        self.paths, self.envelopes, self.tree = paths, envelopes(paths), KDTree(tree_keys(paths))
        self.columns = self.envelopes[:, :PIECES].transpose(1, 2, 0).copy()  # to scan in vector registers

    def nearest(self, paths: np.ndarray, measure: str) -> tuple[np.ndarray, np.ndarray]:
        """For each path, the distance to its nearest neighbour, and which one that is."""
        guesses = self.tree.query(tree_keys(paths), k=range(1, min(FIRST_GUESSES, len(self.paths)) + 1))[1]
        arguments = paths, envelopes(paths), guesses, self.paths, self.envelopes, self.columns
        found = in_slices(nearest_slice, len(paths), *arguments, MEASURES.index(measure))
        distances, rows = zip(*found, strict=True)
        return np.concatenate(distances), np.concatenate(rows)


def envelopes(paths: np.ndarray) -> np.ndarray:
    """(paths, points, 3): the ends, the corners of the box, the mean, and the means of equal pieces."""
    points = paths[..., 0], paths[..., -1], paths.min(axis=2), paths.max(axis=2), paths.mean(axis=2)
    count = min(MAX_PIECES, paths.shape[2])
    pieces = np.split(paths[..., : paths.shape[2] // count * count], count, axis=2)
    return np.stack([*points, *(piece.mean(axis=2) for piece in pieces)], axis=1)


def tree_keys(paths: np.ndarray) -> np.ndarray:
    """(paths, 12): four points of each path, for the k-d tree."""
    return paths[..., np.linspace(0, paths.shape[2] - 1, 4).astype(int)].reshape(len(paths), -1)


@kernel
def distance(a: np.ndarray, b: np.ndarray, measure: int, limit: float) -> float:
    return continuous_frechet(a, b, limit) if measure == CONTINUOUS else warp(a, b, measure == DTW, limit)


@kernel
def paired_slice(start: int, stop: int, a: np.ndarray, b: np.ndarray, measure: int) -> np.ndarray:
    distances = np.empty(stop - start)
    for row in range(start, stop):
        distances[row - start] = distance(a[row], b[row], measure, np.inf)
    return distances


@kernel
def nearest_slice(
    start: int,
    stop: int,
    paths: np.ndarray,
    own_envelopes: np.ndarray,
    guesses: np.ndarray,
    others: np.ndarray,
    other_envelopes: np.ndarray,
    columns: np.ndarray,
    measure: int,
) -> tuple[np.ndarray, np.ndarray]:
    distances, rows = np.empty(stop - start), np.empty(stop - start, np.int64)
    for row in range(start, stop):
        path, envelope = paths[row], own_envelopes[row]
        best, nearest = np.inf, -1
        for other in guesses[row]:
            found = distance(path, others[other], measure, best)
            if found < best:
                best, nearest = found, other
        if measure == DTW:
            bounds = squared_dtw_bounds(envelope, columns, min(path.shape[1], others.shape[2]))
        else:
            bounds = squared_frechet_bounds(envelope, columns)
        for other in range(len(others)):
            if bounds[other] >= best * best or other == nearest:
                continue
            if measure == DTW and (
                piecewise_dtw_bound(own_envelopes, row, path.shape[1], other_envelopes, other) >= best
                or piecewise_dtw_bound(other_envelopes, other, others.shape[2], own_envelopes, row) >= best
            ):
                continue
            found = distance(path, others[other], measure, best)
            if found < best:
                best, nearest = found, other
        distances[row - start], rows[row - start] = best, nearest
    return distances, rows


@kernel
def squared_frechet_bounds(own: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Lower bounds on Fréchet: the distances between the ends, and between like sides of the boxes."""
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
    """Lower bounds on DTW: the number of points, times the distance from their mean to the other's box."""
    bounds = np.empty(others.shape[2])
    for other in range(len(bounds)):
        there = back = 0.0
        for axis in range(3):
            there += (
                distance_outside(own[CENTRE, axis], others[LOW, axis, other], others[HIGH, axis, other]) ** 2
            )
            back += distance_outside(others[CENTRE, axis, other], own[LOW, axis], own[HIGH, axis]) ** 2
        bounds[other] = points * points * larger(there, back)
    return bounds


@inner
def piecewise_dtw_bound(own: np.ndarray, row: int, points: int, others: np.ndarray, other: int) -> float:
    """A tighter but slower lower bound on DTW, from the mean of each piece to the other's box."""
    total = 0.0
    for piece in range(PIECES, own.shape[1]):
        square = 0.0
        for axis in range(3):
            square += (
                distance_outside(own[row, piece, axis], others[other, LOW, axis], others[other, HIGH, axis])
                ** 2
            )
        total += np.sqrt(square)
    return total * (points // (own.shape[1] - PIECES))


@kernel
def distance_outside(value: float, low: float, high: float) -> float:
    return larger(0.0, larger(low - value, value - high))
