"""Ramer-Douglas-Peucker simplification to exactly K keypoints."""

import numpy as np

from ..geo.paths import Paths, norm
from ..runtime.compiled import kernel
from ..runtime.parallel import in_slices


def rdp_keypoints(paths: Paths, k: int) -> np.ndarray:
    """(paths, k) keypoints, found by splitting the worst segment first.

    Distance is to the segment rather than its line, so U-turns and loops survive. Once a path is
    matched exactly, its longest segments are halved to make up the number.
    """
    if k < 2:
        raise ValueError("A path needs at least two keypoints.")
    keypoints = np.empty((len(paths), k), complex)
    in_slices(_simplify_all, len(paths), paths.points, paths.offsets, keypoints)
    return keypoints


@kernel
def farthest_point(path: np.ndarray, first: int, last: int) -> tuple[float, int]:
    """The squared distance and index of the point between two others that strays most."""
    chord = path[last] - path[first]
    x, y = chord.real, chord.imag
    inverse = 1 / max(x * x + y * y, 1e-30)
    worst, index = 0.0, first
    for i in range(first + 1, last):
        u, v = path[i].real - path[first].real, path[i].imag - path[first].imag
        along = min(1.0, max(0.0, (u * x + v * y) * inverse))
        squared = (u - along * x) ** 2 + (v - along * y) ** 2
        if squared > worst:
            worst, index = squared, i
    return worst, index


@kernel
def _simplify_all(start: int, stop: int, points: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    k = out.shape[1]
    # Segment s runs from kept[s] to kept[s + 1], and strays most at split[s], by error[s].
    kept, split, error = np.empty(k, np.int64), np.empty(k, np.int64), np.empty(k)
    for row in range(start, stop):
        path = points[offsets[row] : offsets[row + 1]]
        kept[0], kept[1], count = 0, len(path) - 1, 2
        error[0], split[0] = farthest_point(path, 0, kept[1])
        while count < k:
            s = 0
            for other in range(1, count - 1):
                if error[other] > error[s]:
                    s = other
            if error[s] < 1e-12:
                break
            for later in range(count, s + 1, -1):
                kept[later], split[later - 1], error[later - 1] = (
                    kept[later - 1],
                    split[later - 2],
                    error[later - 2],
                )
            kept[s + 1] = split[s]
            count += 1
            for half in (s, s + 1):
                error[half], split[half] = farthest_point(path, kept[half], kept[half + 1])
        for i in range(count):
            out[row, i] = path[kept[i]]
        if count < k:
            _fill(out[row], count)


@kernel
def _fill(keypoints: np.ndarray, count: int) -> None:
    for size in range(count, len(keypoints)):
        longest, s = -1.0, 0
        for i in range(size - 1):
            if norm(keypoints[i + 1] - keypoints[i]) > longest:
                longest, s = norm(keypoints[i + 1] - keypoints[i]), i
        for later in range(size, s + 1, -1):
            keypoints[later] = keypoints[later - 1]
        keypoints[s + 1] = (keypoints[s] + keypoints[s + 2]) / 2
