"""Where trips go, as counts in square cells, and how far two such maps differ."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import jensenshannon

from .. import earth

CELL_METRES = {"density_50m": 50, "density_200m": 200, "density_1km": 1000}
COLUMNS_PER_ROW = 2**24


def cell_counts(paths: np.ndarray) -> dict[str, pd.Series]:
    """For each cell size, the points in each cell. Cells lie in rows along the parallels."""
    x, y, z = paths.transpose(1, 0, 2)
    north, east = np.arctan2(z, np.sqrt(x * x + y * y)), np.arctan2(y, x)
    counts = {}
    for name, metres in CELL_METRES.items():
        angle = metres / earth.RADIUS
        row = np.floor(north / angle)
        column = np.floor(east * np.cos((row + 0.5) * angle) / angle)
        cells, points = np.unique((row * COLUMNS_PER_ROW + column).astype(np.int64), return_counts=True)
        counts[name] = pd.Series(points, cells)
    return counts


def divergence(p: pd.Series, q: pd.Series) -> float:
    """Jensen-Shannon divergence in nats: 0 for equal shares, ln 2 for no cell in common."""
    return float(jensenshannon(*p.align(q, fill_value=0)) ** 2)
