"""How near trips lie to others, whichever way they run and however much of them was cut off."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..data.trips import Trips
from ..geo import earth
from ..harmonize import Paths
from ..runtime.compiled import kernel
from ..runtime.parallel import in_slices

PROBES = 16  # evenly spaced points of a trip, whose distances to another are averaged
SKETCH = [0, 5, 10, 15]  # the probes by which whole trips are looked up
LIKE_WHOLES, LIKE_PIECES = 8, 2  # candidates from each look-up
PIECE = 2  # steps from a piece's first fix to its last
PIECES_AT = np.array([0.15, 0.5, 0.85])  # of a trip's fixes
MAX_PIECES, MAX_STRIDE = 1_000_000, 16


class Routes(NamedTuple):
    paths: Paths
    probes: np.ndarray  # (trips, PROBES)

    @staticmethod
    def of(trips: Trips) -> "Routes":
        paths = Paths.of(trips)
        return Routes(paths, paths.evenly_spaced(PROBES))


class Gaps(NamedTuple):
    """(trips, candidates) mean metres between routes."""

    rows: np.ndarray  # of the candidates
    part: np.ndarray  # from the trip to the candidate: zero if it is any stretch of it
    whole: np.ndarray  # both ways: zero only if it is all of it


def gaps(own: Routes, others: Routes, rows: np.ndarray) -> Gaps:
    trip, other = np.repeat(np.arange(len(rows)), rows.shape[1]), rows.ravel()

    def metres(source: Routes, start: np.ndarray, target: Routes, end: np.ndarray) -> np.ndarray:
        arguments = source.probes, start, target.paths.points, target.paths.offsets, end
        plane = np.concatenate(in_slices(_mean_offsets, rows.size, *arguments)).reshape(rows.shape)
        return plane * earth.ground_scale(own.probes[:, :1])

    there, back = metres(own, trip, others, other), metres(others, other, own, trip)
    return Gaps(rows, there, (there + back) / 2)


class Library:
    """Routes among which to look for like ones, by their outline and by short pieces of them."""

    def __init__(self, routes: Routes) -> None:
        self.routes, (points, offsets) = routes, (routes.paths.points, routes.paths.offsets)
        self.stride = min(len(points) // MAX_PIECES + 1, MAX_STRIDE)
        starts = np.arange(0, len(points), self.stride)
        self.owner = np.searchsorted(offsets, starts, "right") - 1
        ends = np.minimum(starts + PIECE, offsets[self.owner + 1] - 1)
        self.wholes = _tree(routes.probes[:, SKETCH])
        self.pieces = _tree(np.c_[points[starts], points[ends]])

    def near(self, routes: Routes) -> Gaps:
        points, offsets = routes.paths.points, routes.paths.offsets
        first, last = offsets[:-1, None], offsets[1:, None] - 1
        # Of `stride` pieces in a row, one is in the library if the trip is a stretch of one there.
        spots = first + (PIECES_AT * (last - first - PIECE - self.stride + 1).clip(0)).astype(int)
        starts = np.minimum((spots[..., None] + np.arange(self.stride)).reshape(len(spots), -1), last - 1)
        pieces = np.stack([points[starts], points[np.minimum(starts + PIECE, last)]], axis=-1)
        wholes = _look_up(self.wholes, routes.probes[:, SKETCH], LIKE_WHOLES)
        return gaps(
            routes, self.routes, np.c_[wholes, self.owner[_look_up(self.pieces, pieces, LIKE_PIECES)]]
        )


def nearest_other(distances: np.ndarray, owners: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Each row's least distance to a trip that is not this person's; its greatest, if they all are."""
    return np.where(owners == person[:, None], distances.max(axis=1, keepdims=True), distances).min(axis=1)


def _tree(points: np.ndarray) -> KDTree:
    return KDTree(np.ascontiguousarray(points).view(float), 32, compact_nodes=False, balanced_tree=False)


def _look_up(tree: KDTree, points: np.ndarray, count: int) -> np.ndarray:
    """(trips, candidates) rows of the tree nearest to sequences of points, and to their reverses."""
    both = np.ascontiguousarray(np.stack([points, points[..., ::-1]], axis=1)).view(float)
    return tree.query(both, range(1, min(count, tree.n) + 1), workers=-1)[1].reshape(len(points), -1)


@kernel
def _mean_offsets(
    start: int,
    stop: int,
    probes: np.ndarray,
    sources: np.ndarray,
    points: np.ndarray,
    offsets: np.ndarray,
    targets: np.ndarray,
) -> np.ndarray:
    """For each pair, the mean distance from the source's probes to the target's line."""
    means, least = np.zeros(stop - start), np.empty(PROBES)
    x, y = np.empty(PROBES), np.empty(PROBES)
    for pair in range(start, stop):
        for k in range(PROBES):
            x[k], y[k], least[k] = probes[sources[pair], k].real, probes[sources[pair], k].imag, np.inf
        for i in range(offsets[targets[pair]] + 1, offsets[targets[pair] + 1]):
            a, step = points[i - 1], points[i] - points[i - 1]
            scale = 1 / (step.real**2 + step.imag**2 + 1e-12)
            for k in range(PROBES):
                east, north = x[k] - a.real, y[k] - a.imag
                along = min(max((east * step.real + north * step.imag) * scale, 0.0), 1.0)
                least[k] = min(least[k], (east - along * step.real) ** 2 + (north - along * step.imag) ** 2)
        for k in range(PROBES):
            means[pair - start] += np.sqrt(least[k]) / PROBES
    return means
