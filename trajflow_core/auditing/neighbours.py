"""Distances between trips, and a search for neighbours, that ignore reversal and trimming."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..data.trips import Trips
from ..geo import earth
from ..geo.paths import Paths
from ..runtime.compiled import kernel
from ..runtime.parallel import in_slices

POINTS = 16  # evenly spaced along a trip; their distances to another trip are averaged
KEY_POINTS = [0, 5, 10, 15]  # the points by which whole trips are looked up
WHOLE_CANDIDATES, PIECE_CANDIDATES = 8, 2  # candidates from each look-up
PIECE = 2  # steps from a piece's first fix to its last
PIECES_AT = np.array([0.15, 0.5, 0.85])  # of a trip's fixes
MAX_PIECES, MAX_STRIDE = 1_000_000, 16


@dataclass(frozen=True, eq=False)
class ResampledPaths(Paths):
    """Paths, each with evenly spaced points along it too."""

    resampled: np.ndarray  # (paths, POINTS)

    @staticmethod
    def of(trips: Trips) -> "ResampledPaths":
        paths = Paths.of(trips)
        return ResampledPaths(paths.points, paths.offsets, paths.evenly_spaced(POINTS))


class Distances(NamedTuple):
    """(trips, candidates) mean metres from one path's resampled points to another path."""

    rows: np.ndarray  # of the candidates
    one_way: np.ndarray  # from the trip to the candidate: zero if the trip is any part of it
    two_way: np.ndarray  # the mean of both directions: zero only if they coincide


def distances_between(own: ResampledPaths, others: ResampledPaths, rows: np.ndarray) -> Distances:
    trip, other = np.repeat(np.arange(len(rows)), rows.shape[1]), rows.ravel()

    def metres(
        source: ResampledPaths, start: np.ndarray, target: ResampledPaths, end: np.ndarray
    ) -> np.ndarray:
        arguments = source.resampled, start, target.points, target.offsets, end
        plane = np.concatenate(in_slices(_mean_distances, rows.size, *arguments)).reshape(rows.shape)
        return plane * earth.ground_scale(own.resampled[:, :1])

    there, back = metres(own, trip, others, other), metres(others, other, own, trip)
    return Distances(rows, there, (there + back) / 2)


class NeighbourIndex:
    """Finds likely neighbours among some paths, by four points of the whole and by short pieces."""

    def __init__(self, paths: ResampledPaths) -> None:
        self.paths, points, offsets = paths, paths.points, paths.offsets
        self.stride = min(len(points) // MAX_PIECES + 1, MAX_STRIDE)
        starts = np.arange(0, len(points), self.stride)
        self.owner = np.searchsorted(offsets, starts, "right") - 1
        ends = np.minimum(starts + PIECE, offsets[self.owner + 1] - 1)
        self.wholes = _tree(paths.resampled[:, KEY_POINTS])
        self.pieces = _tree(np.c_[points[starts], points[ends]])

    def near(self, paths: ResampledPaths) -> Distances:
        points, offsets = paths.points, paths.offsets
        first, last = offsets[:-1, None], offsets[1:, None] - 1
        # Of `stride` pieces in a row, one is in the index if the trip is a stretch of one there.
        positions = first + (PIECES_AT * (last - first - PIECE - self.stride + 1).clip(0)).astype(int)
        starts = np.minimum(
            (positions[..., None] + np.arange(self.stride)).reshape(len(positions), -1), last - 1
        )
        pieces = np.stack([points[starts], points[np.minimum(starts + PIECE, last)]], axis=-1)
        wholes = _look_up(self.wholes, paths.resampled[:, KEY_POINTS], WHOLE_CANDIDATES)
        return distances_between(
            paths, self.paths, np.c_[wholes, self.owner[_look_up(self.pieces, pieces, PIECE_CANDIDATES)]]
        )


def nearest_of_others(distances: np.ndarray, owners: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Each row's least distance to a trip that is not this person's; its greatest, if they all are."""
    return np.where(owners == person[:, None], distances.max(axis=1, keepdims=True), distances).min(axis=1)


def _tree(points: np.ndarray) -> KDTree:
    return KDTree(np.ascontiguousarray(points).view(float), 32, compact_nodes=False, balanced_tree=False)


def _look_up(tree: KDTree, points: np.ndarray, count: int) -> np.ndarray:
    """(trips, candidates) rows of the tree nearest to sequences of points, and to their reverses."""
    both = np.ascontiguousarray(np.stack([points, points[..., ::-1]], axis=1)).view(float)
    return tree.query(both, range(1, min(count, tree.n) + 1), workers=-1)[1].reshape(len(points), -1)


@kernel
def _mean_distances(
    start: int,
    stop: int,
    resampled: np.ndarray,
    sources: np.ndarray,
    points: np.ndarray,
    offsets: np.ndarray,
    targets: np.ndarray,
) -> np.ndarray:
    """For each pair, the mean distance from the source's resampled points to the target's line."""
    means, least = np.zeros(stop - start), np.empty(POINTS)
    x, y = np.empty(POINTS), np.empty(POINTS)
    for pair in range(start, stop):
        for k in range(POINTS):
            x[k], y[k], least[k] = resampled[sources[pair], k].real, resampled[sources[pair], k].imag, np.inf
        for i in range(offsets[targets[pair]] + 1, offsets[targets[pair] + 1]):
            a, step = points[i - 1], points[i] - points[i - 1]
            scale = 1 / (step.real**2 + step.imag**2 + 1e-12)
            for k in range(POINTS):
                east, north = x[k] - a.real, y[k] - a.imag
                along = min(max((east * step.real + north * step.imag) * scale, 0.0), 1.0)
                least[k] = min(least[k], (east - along * step.real) ** 2 + (north - along * step.imag) ** 2)
        for k in range(POINTS):
            means[pair - start] += np.sqrt(least[k]) / POINTS
    return means
