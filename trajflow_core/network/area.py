"""The part of a map that a model needs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..geo import grid

LEVEL = 8  # of the grid: cells of about 8 km
WIDTH = grid.FINEST * 2**LEVEL
MARGIN, MAIN_MARGIN = 1, 6  # cells round the trips: for every way, and for main roads, which detours take


@dataclass(frozen=True, eq=False)
class Area:
    points: np.ndarray  # of the plane, in each cell that trips pass through

    def holds(self, point: complex, main: bool) -> bool:
        return _cell_of(point) in (self._for_main_roads if main else self._for_all)

    @cached_property
    def _for_all(self) -> set[complex]:
        return self._cells_within(MARGIN)

    @cached_property
    def _for_main_roads(self) -> set[complex]:
        return self._cells_within(MAIN_MARGIN)

    def _cells_within(self, margin: int) -> set[complex]:
        steps = np.arange(-margin, margin + 1)
        return set((np.unique(_cell_of(self.points))[:, None, None] + steps[:, None] + 1j * steps).ravel())


def _cell_of(point: Any) -> Any:
    return point.real // WIDTH + 1j * (point.imag // WIDTH)
