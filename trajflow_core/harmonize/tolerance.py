"""Ramer-Douglas-Peucker simplification by tolerance, as in the paper's Algorithm 1."""

import numpy as np

from ..errors import TrajFlowError
from ..geo import earth
from ..geo.paths import Paths
from ..runtime.compiled import kernel
from ..runtime.parallel import in_slices
from ..runtime.ragged import offsets_of
from .rdp import farthest_point


def rdp_within(paths: Paths, metres: float) -> Paths:
    """The points of each path that keep all the others within `metres` of a segment between them."""
    if not metres >= 0:
        raise TrajFlowError(f"A tolerance must be 0 m or more, not {metres}.")
    tolerances = metres / earth.ground_scale(paths.points[paths.offsets[:-1]])
    kept = np.zeros(len(paths.points), bool)
    in_slices(_mark, len(paths), paths.points, paths.offsets, tolerances, kept)
    return Paths(paths.points[kept], offsets_of(np.add.reduceat(kept, paths.offsets[:-1], dtype=int)))


@kernel
def _mark(
    start: int, stop: int, points: np.ndarray, offsets: np.ndarray, tolerances: np.ndarray, kept: np.ndarray
) -> None:
    for row in range(start, stop):
        spans = [(offsets[row], offsets[row + 1] - 1)]
        while spans:
            first, last = spans.pop()
            kept[first] = kept[last] = True
            squared, split = farthest_point(points, first, last)
            if squared > tolerances[row] ** 2:
                spans += [(first, split), (split, last)]
