"""Zones of about equal weight, for the histograms of pairs and of hours by place."""

from dataclasses import dataclass

import numpy as np

from ...geo import grid

FINEST_LEVEL = 4


@dataclass(frozen=True, eq=False)
class Zones:
    """Cells of the grid. One lies inside another, and takes its place there."""

    keys: np.ndarray  # sorted; the last is the world

    def __len__(self) -> int:
        return len(self.keys)

    @staticmethod
    def around(codes: np.ndarray, count: int) -> "Zones":
        """Up to `count` zones for a sample of points: a cell is one if it holds a `count`th of those left."""
        keys, least = [], len(codes) / count
        for level in range(FINEST_LEVEL, grid.WORLD):
            cells, cell, sizes = np.unique(
                grid.key_of(codes, level, 0), return_inverse=True, return_counts=True
            )
            # Large cells need fewer, or all of the outskirts would be one zone.
            is_zone = sizes >= least * 0.6 ** min(level - FINEST_LEVEL, 4) * 1.5
            keys.append(cells[is_zone])
            codes = codes[~is_zone[cell]]
        return Zones(np.append(np.concatenate(keys), grid.key_of(0, grid.WORLD, 0)))

    def of(self, codes: np.ndarray) -> np.ndarray:
        """The zone of each finest cell."""
        zone = np.full(len(codes), len(self) - 1)
        for level in np.unique(grid.parts_of(self.keys)[1])[::-1]:
            rows = grid.rows_among(self.keys, grid.key_of(codes, level, 0))
            zone = np.where(rows < len(self), rows, zone)
        return zone
