"""Where trips go, as counts in square cells, and how far two such maps differ."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import jensenshannon

from .. import earth

CELL_METRES = {"density_50m": 50, "density_200m": 200, "density_1km": 1000}
COLUMNS_PER_ROW = 2**24


def cell_counts(paths: np.ndarray) -> dict[str, pd.Series]:
    """For each cell size, the points in each cell."""
    x, y, z = paths.transpose(1, 0, 2)
    north, east = np.arctan2(z, np.sqrt(x * x + y * y)), np.arctan2(y, x)
    counts = {}
    for name, metres in CELL_METRES.items():
        cells, points = np.unique(cells_at(north, east, metres), return_counts=True)
        counts[name] = pd.Series(points, cells)
    return counts


def cells_at(north: np.ndarray, east: np.ndarray, metres: float) -> np.ndarray:
    """The cell under each point, given in radians. Cells lie in rows along the parallels."""
    angle = metres / earth.RADIUS
    row = np.floor(north / angle)
    column = np.floor(east * np.cos((row + 0.5) * angle) / angle)
    return (row * COLUMNS_PER_ROW + column).astype(np.int64)


def centres(cells: pd.Index, metres: float) -> pd.DataFrame:
    """Each cell's lat, lon and metres."""
    angle = metres / earth.RADIUS
    row = np.round(cells.to_numpy() / COLUMNS_PER_ROW)
    north = (row + 0.5) * angle
    east = (cells.to_numpy() - row * COLUMNS_PER_ROW + 0.5) * angle / np.cos(north)
    return pd.DataFrame({"lat": np.degrees(north), "lon": np.degrees(east), "metres": metres}, cells)


def divergence(p: pd.Series, q: pd.Series) -> float:
    """Jensen-Shannon divergence in nats: 0 for equal shares, ln 2 for no cell in common."""
    return float(jensenshannon(*p.align(q, fill_value=0)) ** 2)
