"""From paths back to geographic fixes."""

import numpy as np

from ..geo.paths import Paths, points_at
from ..runtime.compiled import kernel
from ..runtime.parallel import in_slices


def reconstruct(paths: Paths, progress: np.ndarray, offsets: np.ndarray) -> Paths:
    """Where each fix lies, given the share of its path that the traveller has covered by then."""
    points = np.empty(len(progress), complex)
    in_slices(_interpolate, len(paths), paths.points, paths.offsets, progress, offsets, points)
    return Paths(points, offsets)


@kernel
def _interpolate(
    start: int,
    stop: int,
    route: np.ndarray,
    bounds: np.ndarray,
    progress: np.ndarray,
    offsets: np.ndarray,
    out: np.ndarray,
) -> None:
    for trip in range(start, stop):
        first, end = offsets[trip], offsets[trip + 1]
        out[first:end] = points_at(route[bounds[trip] : bounds[trip + 1]], progress[first:end])
