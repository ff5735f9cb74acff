"""Releasing a map from coarse cells to fine. Each level asks only inside the busy cells of the last."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from ...geo import grid
from ...privacy.accountant import Noisy
from .estimation import posterior_mean

MOST_CELLS = 300_000  # in one release
LEAST_PARENT = 0.25  # sigmas, for a cell to be divided
LEAST_SUPPORT = 0.01  # of its siblings' guess, for a cell that the hint says is empty
AROUND = np.array([east + 1j * north for east in (-1, 0, 1) for north in (-1, 0, 1)])


class Cells(NamedTuple):
    keys: np.ndarray  # sorted, of one level
    values: np.ndarray  # estimates, or 0 below the floor on people
    sigma: float

    @property
    def level(self) -> int:
        return int(grid.parts_of(self.keys[:1])[1].sum())

    def at(self, keys: np.ndarray) -> np.ndarray:
        """The values of the cells that hold these."""
        code, _, layer = grid.parts_of(keys)
        return np.append(self.values, 0)[grid.rows_among(self.keys, grid.key_of(code, self.level, layer))]


def descend(
    top: Cells,
    shares: Mapping[int, float],
    ask: Callable[[float, int, np.ndarray], Noisy],
    floor: Callable[[int], float],
    hint: Callable[[np.ndarray], np.ndarray] | None = None,
) -> list[Cells]:
    """The cells of each level in `shares`, from coarse to fine, as far as any parent is busy.

    Estimates below their level's `floor` become 0. `hint` gives what other releases say of some cells.
    """
    found, parents = [], top
    for level, share in shares.items():
        busy = np.argsort(-parents.values, kind="stable")[: MOST_CELLS >> 2 * (parents.level - level)]
        keys = children(
            np.sort(parents.keys[busy[parents.values[busy] > LEAST_PARENT * parents.sigma]]), level
        )
        if not len(keys):
            break
        noisy, guess, support = ask(share, level, keys), parents.at(keys), 1.0
        if hint:
            siblings = hint(keys).reshape(-1, 1 << 2 * (parents.level - level)) + 1e-9
            relative = (siblings / siblings.mean(axis=1, keepdims=True)).ravel() + LEAST_SUPPORT
            guess, support = guess * relative, np.minimum(2 * relative, 1)
        values = posterior_mean(noisy, guess)
        # A second look, guided by the neighbours: streets and districts run on.
        beside = (
            np.append(values, 0)[grid.rows_among(keys, neighbours(keys))].sum(axis=0) - values
        ) * support
        values = posterior_mean(noisy, guess / guess.mean() + beside / max(beside.mean(), 1e-9))
        found.append(parents := Cells(keys, values * (values >= floor(level)), noisy.sigma))
    return [cells for cells in found if cells.values.any()]


def children(keys: np.ndarray, level: int) -> np.ndarray:
    """Sorted keys of the cells of a level inside sorted cells of one coarser level."""
    code, own, layer = grid.parts_of(keys)
    return (
        grid.key_of(code, level, layer)[:, None] + np.arange(1 << 2 * (own.max(initial=level) - level))
    ).ravel()


def neighbours(keys: np.ndarray) -> np.ndarray:
    """(9, cells) keys of each cell and those round it."""
    _, level, layer = grid.parts_of(keys)
    points = grid.squares(keys)[0] + AROUND[:, None] * grid.FINEST * 2.0**level
    return grid.key_of(grid.codes_at(points.ravel()).reshape(points.shape), level, layer)


def in_layers(cells: Cells, weights: np.ndarray, first: int) -> Cells:
    """Cells of layer 0, again in each of some layers from the first, times its weight."""
    layers = grid.key_of(0, 0, first + np.arange(len(weights)))
    return Cells((layers[:, None] | cells.keys).ravel(), np.outer(weights, cells.values).ravel(), cells.sigma)
