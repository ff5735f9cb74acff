"""Dynamic time warping and the discrete Fréchet distance, of paths given as (3, points)."""

import numpy as np

from ..runtime.compiled import kernel

DIAGONALS_PER_CHECK = 8


@kernel
def warp(a: np.ndarray, b: np.ndarray, is_dtw: bool, limit: float) -> float:
    """The least cost of walking both paths' points in order, or infinity once it must pass `limit`.

    The cost is the sum of the distances between matched points (DTW), or else their maximum (Fréchet).
    The table is filled by anti-diagonals, whose cells are independent and so run in vector registers.
    """
    n, m = a.shape[1], b.shape[1]
    backwards = b[:, ::-1].copy()
    # Cell (i, j) is entry i + 1 of diagonal i + j. The three latest diagonals take turns.
    table = np.full((3, n + 2), np.inf)
    table[1, 0] = 0
    bound = limit if is_dtw else limit * limit  # a maximum needs no square root until the end
    for diagonal in range(n + m - 1):
        now, last, before = diagonal % 3, (diagonal + 2) % 3, (diagonal + 1) % 3
        low, high = max(0, diagonal - m + 1), min(n, diagonal + 1)
        # Unsigned indices spare the check for negative ones, which would prevent vectorising.
        first_i, first_j, one = np.uint64(low), np.uint64(m - 1 - diagonal + low), np.uint64(1)
        for step in range(np.uint64(high - low)):
            i, j = first_i + step, first_j + step
            x, y, z = a[0, i] - backwards[0, j], a[1, i] - backwards[1, j], a[2, i] - backwards[2, j]
            square = x * x + y * y + z * z
            best = smaller(table[before, i], smaller(table[last, i], table[last, i + one]))
            table[now, i + one] = best + np.sqrt(square) if is_dtw else larger(best, square)
        table[1, 0] = np.inf
        if limit < np.inf and diagonal % DIAGONALS_PER_CHECK == DIAGONALS_PER_CHECK - 1:
            # Every walk steps on one of any two neighbouring diagonals.
            least = np.inf
            for entry in range(low, high + 1):
                least = smaller(least, smaller(table[now, entry], table[last, entry]))
            if least > bound:
                return np.inf
    cost = table[(n + m - 2) % 3, n]
    return cost if is_dtw else np.sqrt(cost)


@kernel
def smaller(x: float, y: float) -> float:
    """One instruction, where `min` takes several to care for NaN."""
    return x if x < y else y


@kernel
def larger(x: float, y: float) -> float:
    return x if x > y else y
