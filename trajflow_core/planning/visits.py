"""A row for each time that a trip is on a link or in a cell.

The columns are `trip` (its position), `place` (the link or cell), the local `hour` of entering, and the
`metres` and `seconds` there.
"""

from itertools import pairwise

import numpy as np
import pandas as pd

from ..data.hours import hours_after_midnight
from ..data.trips import Trips
from ..evaluation.density import cell_ids
from ..geo import earth
from ..geo.paths import Paths
from ..network.passes import Passes
from ..runtime.ragged import offsets_of, row_of

STEPS_PER_CELL = 4
STEPS_AT_ONCE = 2_000_000


def link_visits(trips: Trips) -> pd.DataFrame:
    passes = Passes.of(trips.links)
    hour = hours_after_midnight(trips.local_departure())[passes.trip] + passes.seconds / 3600
    return _table(passes.trip, passes.link, hour, passes.metres, passes.until - passes.seconds)


def cell_visits(trips: Trips, metres: int) -> pd.DataFrame:
    """A trip counts once in a cell, though GPS noise may take it in and out."""
    steps = np.ceil(STEPS_PER_CELL * trips.length / metres).astype(np.int64).clip(1)
    starts = np.flatnonzero(np.diff(np.cumsum(steps) // STEPS_AT_ONCE)) + 1
    parts = []
    for start, stop in pairwise([0, *starts, len(trips)]):
        visits = _steps(trips.take(slice(start, stop)), steps[start:stop], metres)
        sums = visits.assign(trip=visits["trip"] + start).groupby(
            ["trip", "place"], as_index=False, sort=False
        )
        parts.append(sums.agg({"hour": "first", "metres": "sum", "seconds": "sum"}))
    return pd.concat(parts, ignore_index=True)


def _steps(trips: Trips, steps: np.ndarray, metres: int) -> pd.DataFrame:
    """Each trip in so many steps of equal length."""
    along = np.cumsum(trips.steps + 1e-4)  # rising, through stops and from trip to trip
    trip = row_of(offsets := offsets_of(steps))
    step = ((along[trips.last] - along[trips.first]) / steps)[trip]
    start = along[trips.first][trip] + (np.arange(len(trip)) - offsets[trip]) * step
    clock = trips.time - trips.time[trips.first][row_of(trips.offsets)]
    entered = np.interp(start, along, clock)
    left = np.append(entered[1:], 0)
    left[offsets[1:] - 1] = trips.duration
    middle = np.radians(earth.from_plane(np.interp(start + step / 2, along, Paths.of(trips).points)))
    hour = hours_after_midnight(trips.local_departure())[trip] + entered / 3600
    return _table(trip, cell_ids(middle[0], middle[1], metres), hour, step, left - entered)


def _table(
    trip: np.ndarray, place: np.ndarray, hour: np.ndarray, metres: np.ndarray, seconds: np.ndarray
) -> pd.DataFrame:
    return pd.DataFrame(
        {"trip": trip, "place": place, "hour": hour % 24, "metres": metres, "seconds": seconds}
    )
