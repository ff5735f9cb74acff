"""Where trips go, as counts in square cells, and how far two such maps differ."""

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from ..data.trips import Trips
from ..geo import earth
from ..runtime.compiled import kernel
from .counting import Counts

CELL_METRES = {"density_50m": 50, "density_200m": 200, "density_1km": 1000}
ZONE_METRES = 2000
COLUMNS_PER_ROW = 2**24


def cell_counts(paths: np.ndarray) -> dict[str, Counts]:
    """For each cell size, the points in each cell."""
    x, y, z = paths.transpose(1, 0, 2)
    north, east = np.arctan2(z, np.sqrt(x * x + y * y)).ravel(), np.arctan2(y, x).ravel()
    return {
        name: np.unique(cell_ids(north, east, metres), return_counts=True)
        for name, metres in CELL_METRES.items()
    }


def zones_of(trips: Trips) -> list[np.ndarray]:
    """The large cells of the trips' origins, and of their destinations."""
    return [
        cell_ids(np.radians(trips.lat[end]), np.radians(trips.lon[end]), ZONE_METRES)
        for end in (trips.first, trips.last)
    ]


@kernel
def cell_ids(north: np.ndarray, east: np.ndarray, metres: int) -> np.ndarray:
    """The cell under each point, given in radians. Cells lie in rows along the parallels."""
    angle = metres / earth.RADIUS
    cells, last, cos_latitude = np.empty(len(north), np.int64), np.nan, 1.0
    for point in range(len(cells)):
        row = np.floor(north[point] / angle)
        if row != last:
            last, cos_latitude = row, np.cos((row + 0.5) * angle)
        cells[point] = row * COLUMNS_PER_ROW + np.floor(east[point] * cos_latitude / angle)
    return cells


def centres(cells: pd.Index, metres: float) -> pd.DataFrame:
    """Each cell's lat, lon and metres."""
    angle = metres / earth.RADIUS
    row = np.round(cells.to_numpy() / COLUMNS_PER_ROW)
    north = (row + 0.5) * angle
    east = (cells.to_numpy() - row * COLUMNS_PER_ROW + 0.5) * angle / np.cos(north)
    return pd.DataFrame({"lat": np.degrees(north), "lon": np.degrees(east), "metres": metres}, cells)


def divergence(a: Counts, b: Counts) -> float:
    """Jensen-Shannon divergence in nats: 0 for equal shares, ln 2 for no cell in common."""
    (cells, points), (other_cells, other_points) = sorted([a, b], key=lambda counts: len(counts[0]))
    at = np.searchsorted(other_cells[:-1], cells)
    common = other_cells[at] == cells
    p, q = points[common] / points.sum(), other_points[at[common]] / other_points.sum()
    middle, alone = (p + q) / 2, 2 - p.sum() - q.sum()  # a share in a cell of its own adds ln 2
    return max(0.0, float(rel_entr(p, middle).sum() + rel_entr(q, middle).sum() + alone * np.log(2)) / 2)
