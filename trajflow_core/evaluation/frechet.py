"""The continuous Fréchet distance (Alt and Godau, 1995), of paths given as (3, points).

Cell (i, j) of the free-space diagram pairs segment i of one path with segment j of the other.
Each of its sides pairs a point with a segment, and is open where the leash spans them.
"""

import numpy as np

from ..runtime.compiled import kernel
from .resampling import euclidean
from .warping import larger, smaller, warp

TOLERANCE = 1e-7  # relative
SLACK = 1e-9  # absolute, for rounding


@kernel
def continuous_frechet(a: np.ndarray, b: np.ndarray, limit: float) -> float:
    """The shortest leash with which two walkers can follow the paths; infinity if it must pass `limit`."""
    # Stopping only at points lengthens the leash, but by no more than a segment.
    high = warp(a, b, False, limit + max(longest_segment(a), longest_segment(b)))
    low = max(euclidean(a[:, 0], b[:, 0]), euclidean(a[:, -1], b[:, -1]))
    if high == np.inf or high <= low + SLACK:
        return high
    a_to_b, b_to_a = projections(a, b), projections(b, a)
    low = max(low, bottleneck(a_to_b[2], b_to_a[2]))
    if low > limit:
        return np.inf
    # The bottleneck is the answer unless it would have a walker step back within a segment.
    if high <= low + SLACK or is_within(a_to_b, b_to_a, low + SLACK):
        return low
    while high - low > TOLERANCE * high + SLACK:
        middle = (low + high) / 2
        low, high = (low, middle) if is_within(a_to_b, b_to_a, middle) else (middle, high)
    return high


@kernel
def longest_segment(path: np.ndarray) -> float:
    longest = 0.0
    for i in range(path.shape[1] - 1):
        longest = larger(longest, euclidean(path[:, i], path[:, i + 1]))
    return longest


@kernel
def projections(
    points: np.ndarray, path: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each point projected onto each segment of a path.

    Gives (points, segments) arrays of how far along the segment's line the point's foot is, of its squared
    distance to that line and to the segment itself; and the segments' lengths.
    """
    shape = points.shape[1], path.shape[1] - 1
    along, to_line, to_segment = np.empty(shape), np.empty(shape), np.empty(shape)
    length, unit = np.empty(shape[1]), np.zeros((3, shape[1]))
    for j in range(shape[1]):
        length[j] = euclidean(path[:, j], path[:, j + 1])
        for axis in range(3 if length[j] else 0):
            unit[axis, j] = (path[axis, j + 1] - path[axis, j]) / length[j]
    for i in range(shape[0]):
        px, py, pz = points[0, i], points[1, i], points[2, i]
        for j in range(shape[1]):
            x, y, z = px - path[0, j], py - path[1, j], pz - path[2, j]
            foot = x * unit[0, j] + y * unit[1, j] + z * unit[2, j]
            square = (
                (x - foot * unit[0, j]) ** 2 + (y - foot * unit[1, j]) ** 2 + (z - foot * unit[2, j]) ** 2
            )
            beyond = larger(0.0, larger(-foot, foot - length[j]))
            along[i, j], to_line[i, j], to_segment[i, j] = foot, square, square + beyond * beyond
    return along, to_line, to_segment, length


@kernel
def bottleneck(a_to_b: np.ndarray, b_to_a: np.ndarray) -> float:
    """The shortest leash that opens a staircase of cells from the first to the last: a lower bound."""
    column = np.full(a_to_b.shape[1], np.inf)
    for i in range(b_to_a.shape[1]):
        cell = 0.0 if i == 0 else larger(column[0], a_to_b[i, 0])
        column[0] = cell
        for j in range(1, len(column)):
            cell = column[j] = smaller(larger(column[j], a_to_b[i, j]), larger(cell, b_to_a[j, i]))
    return np.sqrt(column[-1])


@kernel
def is_within(a_to_b: tuple[np.ndarray, ...], b_to_a: tuple[np.ndarray, ...], leash: float) -> bool:
    """The decision problem: whether the distance is at most `leash`, given that the ends are within it."""
    # The earliest point that can be reached on a cell's left side and on its bottom; infinity if none.
    left = np.full(len(a_to_b[3]), np.inf)
    left[0] = 0
    entered = False
    for i in range(len(b_to_a[3])):
        bottom = np.inf
        for j in range(len(left)):
            from_left, from_below = left[j] < np.inf, bottom < np.inf
            entered = from_left or from_below
            if entered:
                # Free space is convex within a cell, so entering by one side reaches all of those beside it.
                left[j] = earliest(a_to_b, i + 1, j, leash, 0.0 if from_below else left[j])
                bottom = earliest(b_to_a, j + 1, i, leash, 0.0 if from_left else bottom)
    return entered


@kernel
def earliest(
    projected: tuple[np.ndarray, ...], point: int, segment: int, leash: float, start: float
) -> float:
    """The first place on a segment, from `start` on, that is within the leash of a point."""
    along, to_line, to_segment, _ = projected
    if to_segment[point, segment] > leash * leash:
        return np.inf
    reach = np.sqrt(leash * leash - to_line[point, segment])
    return larger(start, along[point, segment] - reach) if start <= along[point, segment] + reach else np.inf
