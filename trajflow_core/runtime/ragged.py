"""Rows of unequal length, held as one flat array with offsets."""

import numpy as np


def offsets_of(sizes: np.ndarray) -> np.ndarray:
    """Where each row starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def row_of(offsets: np.ndarray) -> np.ndarray:
    """The row that each item belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def items_of(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Indices of the items in the chosen rows, and the offsets of those rows among them."""
    sizes = offsets[rows + 1] - offsets[rows]
    chosen = offsets_of(sizes)
    return np.arange(chosen[-1]) + np.repeat(offsets[rows] - chosen[:-1], sizes), chosen
