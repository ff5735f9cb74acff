"""Trips that no model made. A score means something only beside theirs."""

from dataclasses import replace
from typing import TypeVar

import numpy as np
from scipy.spatial import KDTree

from .. import earth
from ..compiled import THREADS
from ..files.stock import PLACE, Stock
from ..trips import Trips

Some = TypeVar("Some", Trips, Stock)


def sample(trips: Some, count: int) -> Some:
    """At most `count` trips: always the same ones, whatever order they came in."""
    table = trips.ends.table if isinstance(trips, Stock) else trips.table
    by_id = table["trip_id"].argsort().to_numpy()
    return trips.take(by_id[np.random.default_rng(0).permutation(len(trips))[:count]])


def straight_lines(real: Trips | Stock) -> Trips:
    """Each real trip's two ends, and nothing between."""
    ends = real.ends
    return replace(ends, table=ends.table.drop(columns=PLACE, errors="ignore"))


def replay(real: Trips, train: Trips) -> Trips:
    """For each real trip, and under its id, the training trip whose ends are nearest to its own."""
    copies = train.take(KDTree(ends_of(train)).query(ends_of(real), workers=THREADS)[1])
    return replace(copies, table=copies.table.assign(trip_id=real.table["trip_id"].array))


def ends_of(trips: Trips) -> np.ndarray:
    """(trips, 6): origin and destination in space."""
    return np.hstack([earth.to_space(trips.lat[end], trips.lon[end]) for end in (trips.first, trips.last)])
