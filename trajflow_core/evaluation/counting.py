"""Counts that are added up as they come, in memory that follows the number of distinct keys."""

import numpy as np

from ..runtime.compiled import kernel

Counts = tuple[np.ndarray, np.ndarray]  # rising keys, and how many there are of each


class SparseCounter:
    """Parts of like size are merged, as in a merge sort, so no count is moved more than a few times."""

    def __init__(self) -> None:
        self._parts: list[Counts] = []

    def add(self, counts: Counts) -> None:
        while self._parts and len(self._parts[-1][0]) <= 2 * len(counts[0]):
            counts = _merged(*self._parts.pop(), *counts)
        self._parts.append(counts)

    def total(self) -> Counts:
        while len(self._parts) > 1:
            self._parts.append(_merged(*self._parts.pop(), *self._parts.pop()))
        return self._parts[0]


@kernel
def _merged(a: np.ndarray, in_a: np.ndarray, b: np.ndarray, in_b: np.ndarray) -> Counts:
    keys, counts = np.empty(len(a) + len(b), np.int64), np.empty(len(a) + len(b), np.int64)
    i = j = size = 0
    while i < len(a) and j < len(b):
        from_a, from_b = a[i] <= b[j], b[j] <= a[i]
        keys[size], counts[size] = min(a[i], b[j]), in_a[i] * from_a + in_b[j] * from_b
        i, j, size = i + from_a, j + from_b, size + 1
    rest, in_rest = (a[i:], in_a[i:]) if i < len(a) else (b[j:], in_b[j:])
    end = size + len(rest)
    keys[size:end], counts[size:end] = rest, in_rest
    return keys[:end], counts[:end]
