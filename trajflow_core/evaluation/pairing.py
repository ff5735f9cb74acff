"""Pairing each generated trip with the real trip whose request it answers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.trips import Trips
from ..geo import earth


def rows_by_id(real: Trips, trips: Trips) -> np.ndarray:
    """For each trip, the row of the real trip with the same id, or -1."""
    ids, real_ids = (pa.array(side.table["trip_id"].astype("str")) for side in (trips, real))
    return pc.index_in(ids, real_ids).fill_null(-1).to_numpy()


def are_paired(generated: Trips, real: Trips) -> bool:
    """Whether the trips answer the real ones' requests, rather than being numbered alike by chance."""
    rows = rows_by_id(real, generated)
    if (rows < 0).any():
        return False
    own, theirs = generated.first, real.first[rows]
    moved = earth.distance(generated.lat[own], generated.lon[own], real.lat[theirs], real.lon[theirs])
    return bool(np.mean((moved < 50) | (np.abs(generated.time[own] - real.time[theirs]) < 1)) > 0.5)
