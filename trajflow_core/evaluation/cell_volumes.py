"""How many trips pass through each cell: volumes on streets, and densities for a map."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..data.trips import Trips
from ..geo import earth
from ..geo.paths import Paths
from ..harmonize import reconstruct
from ..runtime.ragged import offsets_of, row_of
from .density import cell_ids, centres

WIDTHS = np.array([50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000])  # metres
MAX_STEPS = 6_000_000  # points along all trips together: about a second of work
STEPS_PER_CELL = 3
BUSY = 20  # trips through a cell, real and generated together


def cell_width(lengths: np.ndarray, finest: int) -> int:
    """The narrowest cell width, from `finest` metres, at which trips of these lengths fit in MAX_STEPS."""
    needed = max(finest, STEPS_PER_CELL * lengths.sum() / MAX_STEPS)
    return int(WIDTHS[np.searchsorted(WIDTHS[:-1], needed)])


def cell_visits(trips: Trips, metres: int) -> pd.DataFrame:
    """One row for each `trip`, by its position, and each `cell` that it passes through."""
    steps = np.ceil(STEPS_PER_CELL * trips.length / metres).astype(np.int64).clip(1)
    offsets = offsets_of(steps + 1)
    trip = row_of(offsets)
    progress = (np.arange(len(trip)) - offsets[trip]) / steps[trip]
    lat, lon = earth.from_plane(reconstruct(Paths.of(trips), progress, offsets).points)
    cell = cell_ids(np.radians(lat), np.radians(lon), metres)
    entered = np.append(True, (np.diff(cell) != 0) | (np.diff(trip) != 0))
    return pd.DataFrame({"trip": trip[entered], "cell": cell[entered]}).drop_duplicates(ignore_index=True)


def cell_table(metres: int, **counts: pd.Series) -> pd.DataFrame:
    """Counts by cell, side by side, with each cell's lat, lon and metres."""
    table = pd.DataFrame(counts).fillna(0)
    return centres(table.index, metres).join(table)


def trips_per_cell(trips: Trips, metres: int) -> pd.Series:
    return cell_visits(trips, metres)["cell"].value_counts()


def volume_error(visits: csr_array, generated: np.ndarray) -> float:
    """Sum |g - r| / sum (g + r) / 2 over the busy cells, for the shares of each side's trips that pass them.

    `visits` are (trips, cells), and `generated` masks those trips.
    """
    sides = np.c_[~generated, generated]
    counts = visits.T @ sides.astype(float)
    shares = counts[counts.sum(axis=1) >= BUSY] / sides.sum(axis=0)
    return float(2 * np.abs(np.diff(shares)).sum() / shares.sum()) if len(shares) else np.nan
