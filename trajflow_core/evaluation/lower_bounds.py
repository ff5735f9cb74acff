"""Lower bounds on the distances between resampled trips, from the quickest to the tightest.

Each rests on two facts: ends are matched with ends, and every point is matched with some point of the other
path. A Fréchet distance is at least the distance of any such match, and DTW at least their sum.
"""

import numpy as np

from ..runtime.compiled import inner, kernel
from .distances import CONTINUOUS, DTW
from .frechet import longest_segment
from .warping import larger, smaller

# A path's summary: three coordinates for each end and for two corners of its box, then its longest step.
FIRST, LAST, LOW, HIGH, STEP = 0, 3, 6, 9, 12
MOST_PIECES = 12
STRIDES = 4, 1  # between the points that are tried, in turn


@kernel
def summaries_of(paths: np.ndarray) -> np.ndarray:
    summaries = np.empty((len(paths), STEP + 1))
    for row in range(len(paths)):
        for axis in range(3):
            low = high = summaries[row, FIRST + axis] = paths[row, axis, 0]
            for point in range(paths.shape[2]):
                low, high = smaller(low, paths[row, axis, point]), larger(high, paths[row, axis, point])
            summaries[row, LAST + axis] = paths[row, axis, -1]
            summaries[row, LOW + axis], summaries[row, HIGH + axis] = low, high
        summaries[row, STEP] = longest_segment(paths[row])
    return summaries


@kernel
def bounds_from_summaries(
    own: np.ndarray, least: np.ndarray, most: np.ndarray, is_dtw: bool, points: int
) -> np.ndarray:
    """A bound for each column: on any path whose summary lies between `least` and `most`.

    It takes the distances between the ends, and how far each path reaches outside the other's box.
    DTW also counts the points beside those, which are at most a step nearer each.
    """
    count = least.shape[1]
    parts = np.zeros((4, count))  # squared distances between the ends, then each path's reach outside
    for axis in range(3):  # short loops, each of which is vectorised
        for part, end in enumerate((FIRST + axis, LAST + axis)):
            at = own[end]
            for i in range(count):
                parts[part, i] += _outside(at, least[end, i], most[end, i]) ** 2
        low, high = LOW + axis, HIGH + axis
        lowest, highest = own[low], own[high]
        for i in range(count):
            parts[2, i] = larger(parts[2, i], larger(least[low, i] - lowest, highest - most[high, i]))
        for i in range(count):
            parts[3, i] = larger(parts[3, i], larger(lowest - most[low, i], least[high, i] - highest))
    bounds, step = np.empty(count), own[STEP]
    for i in range(count):
        first, last = np.sqrt(parts[0, i]), np.sqrt(parts[1, i])
        own_outside, other_outside = parts[2, i], parts[3, i]
        if is_dtw:
            both_steps = step + most[STEP, i]
            ends = _falling_sum(first, both_steps, points // 2) + _falling_sum(last, both_steps, points // 2)
            own_outside = _falling_sum(own_outside, step, points)
            other_outside = _falling_sum(other_outside, most[STEP, i], points)
        else:
            ends = larger(first, last)
        bounds[i] = larger(ends, larger(own_outside, other_outside))
    return bounds


def oriented_boxes(paths: np.ndarray) -> np.ndarray:
    """(paths, 3, 5): each principal axis of a path, then the least and greatest coordinate along it."""
    centred = paths - paths.mean(axis=2, keepdims=True)
    axes = np.linalg.eigh(centred @ centred.mT)[1].mT
    along = axes @ paths
    return np.ascontiguousarray(np.dstack([axes, along.min(axis=2), along.max(axis=2)]))


def piece_means(paths: np.ndarray) -> np.ndarray:
    """(paths, 3, pieces): the means of equal runs of points."""
    pieces = min(MOST_PIECES, paths.shape[2])
    size = paths.shape[2] // pieces
    return np.einsum("taps->tap", paths[..., : pieces * size].reshape(len(paths), 3, pieces, size)) / size


@inner
def dtw_bound_from_means(box: np.ndarray, means: np.ndarray, row: int, points: int) -> float:
    """A piece's points are on average at least as far from a box as their mean is, since a box is convex."""
    total = 0.0
    for piece in range(means.shape[2]):
        x, y, z, square = means[row, 0, piece], means[row, 1, piece], means[row, 2, piece], 0.0
        for axis in range(3):
            along = box[axis, 0] * x + box[axis, 1] * y + box[axis, 2] * z
            square += _outside(along, box[axis, 3], box[axis, 4]) ** 2
        total += np.sqrt(square)
    return total * (points // means.shape[2])


@inner
def points_rule_out(
    a: np.ndarray, b: np.ndarray, a_step: float, b_step: float, measure: int, limit: float
) -> bool:
    """Whether each point's distance to the other path's nearest shows that the distance reaches `limit`."""
    for stride in STRIDES:
        for path, other, step, other_step in ((a, b, a_step, b_step), (b, a, b_step, a_step)):
            bound = 0.0
            for point in range(stride // 2, path.shape[1] // stride * stride, stride):
                nearest = _distance_to_points(path[0, point], path[1, point], path[2, point], other)
                if measure == DTW:  # it stands for `stride` points; one k steps away may be k steps nearer
                    bound += larger(0.0, stride * nearest - stride * stride // 4 * step)
                else:  # a continuous match may lie half way between two points
                    bound = nearest - other_step / 2 * (measure == CONTINUOUS)
                if bound >= limit:
                    return True
    return False


@inner
def _distance_to_points(x: float, y: float, z: float, points: np.ndarray) -> float:
    # Positive floats are in the same order as their bits, and only an integer minimum is vectorised.
    least = np.float64(np.inf).view(np.int64)
    for i in range(points.shape[1]):
        square = (points[0, i] - x) ** 2 + (points[1, i] - y) ** 2 + (points[2, i] - z) ** 2
        least = min(least, np.float64(square).view(np.int64))
    return np.sqrt(np.int64(least).view(np.float64))


@inner
def _outside(value: float, low: float, high: float) -> float:
    return larger(0.0, larger(low - value, value - high))


@inner
def _falling_sum(first: float, step: float, terms: int) -> float:
    """At most the sum of max(0, first - k * step) over k below `terms`."""
    count = smaller(float(terms), first / (step + 1e-12))
    return count * (first - step * count / 2)
