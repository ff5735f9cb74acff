"""How many trips pass through each cell: volumes on streets, and densities for a map."""

import numpy as np
import pandas as pd

from ..data.dataset import TripDataset
from ..data.trips import Trips
from ..geo import earth
from ..harmonize import Paths, reconstruct
from ..runtime.ragged import offsets_of, row_of
from .density import cells_at, centres

WIDTHS = np.array([50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000])  # metres
MAX_STEPS = 6_000_000
STEPS_PER_CELL = 3


def width_for(trips: Trips | TripDataset, finest: int) -> int:
    """The narrowest cells, from `finest` metres, through which these trips can be followed in a second."""
    needed = max(finest, STEPS_PER_CELL * trips.length.sum() / MAX_STEPS)
    return int(WIDTHS[np.searchsorted(WIDTHS[:-1], needed)])


def passages(trips: Trips, metres: int) -> pd.DataFrame:
    """One row for each `trip`, by its position, and each `cell` that it passes through."""
    steps = np.ceil(STEPS_PER_CELL * trips.length / metres).astype(np.int64).clip(1)
    offsets = offsets_of(steps + 1)
    trip = row_of(offsets)
    progress = (np.arange(len(trip)) - offsets[trip]) / steps[trip]
    lat, lon = earth.from_plane(reconstruct(Paths.of(trips), progress, offsets).points)
    cell = cells_at(np.radians(lat), np.radians(lon), metres)
    entered = np.append(True, (np.diff(cell) != 0) | (np.diff(trip) != 0))
    return pd.DataFrame({"trip": trip[entered], "cell": cell[entered]}).drop_duplicates(ignore_index=True)


def traffic(metres: int, **counts: pd.Series) -> pd.DataFrame:
    """Counts by cell, side by side, with each cell's lat, lon and metres."""
    table = pd.DataFrame(counts).fillna(0)
    return centres(table.index, metres).join(table)


def volumes(trips: Trips, metres: int) -> pd.Series:
    """Trips by cell."""
    return passages(trips, metres)["cell"].value_counts()
