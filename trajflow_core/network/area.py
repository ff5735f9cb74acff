"""The part of a map that a model needs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..geo import earth, grid
from ..geo.paths import Paths
from ..runtime.ragged import offsets_of, row_of

LEVEL = 8  # of the grid: cells of about 8 km
WIDTH = grid.FINEST * 2**LEVEL
MARGIN, MAIN_MARGIN = 1, 6  # cells round the trips: for every way, and for main roads, which detours take


@dataclass(frozen=True, eq=False)
class Area:
    points: np.ndarray  # of the plane, in each cell that trips pass through

    def holds(self, point: complex, main: bool) -> bool:
        return _cell_of(point) in self._cells[main]

    def meets(self, lines: Paths, main: bool) -> np.ndarray:
        """A mask of the lines that pass through it."""
        points, line = points_along(lines)
        cells, cell = np.unique(_cell_of(points), return_inverse=True)
        held = np.array([one in self._cells[main] for one in cells.tolist()], bool)
        return np.bincount(line, held[cell], len(lines)) > 0

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north of the area for main roads."""
        lat, lon = earth.from_plane(self.points)
        margin = np.degrees((MAIN_MARGIN + 1) * WIDTH / earth.RADIUS)
        return (
            max(lon.min() - margin, -180),
            max(lat.min() - margin, -90),
            min(lon.max() + margin, 180),
            min(lat.max() + margin, 90),
        )

    @cached_property
    def _cells(self) -> list[set[complex]]:
        """For every way, and for main roads."""
        own = np.unique(_cell_of(earth.wrapped(self.points)))[:, None, None]
        steps = [np.arange(-margin, margin + 1) for margin in (MARGIN, MAIN_MARGIN)]
        return [set((own + step[:, None] + 1j * step).ravel().tolist()) for step in steps]


def points_along(lines: Paths) -> tuple[np.ndarray, np.ndarray]:
    """The points of some lines, with more wherever two lie over half a cell apart, and each one's line."""
    step = np.diff(lines.points, append=0)
    step[lines.offsets[1:] - 1] = 0
    count = (2 * np.abs(step) / WIDTH).astype(np.int64) + 1
    source = row_of(starts := offsets_of(count))
    share = (np.arange(len(source)) - starts[source]) / count[source]
    return lines.points[source] + share * step[source], row_of(lines.offsets)[source]


def _cell_of(point: Any) -> Any:
    return point.real // WIDTH + 1j * (point.imag // WIDTH)
