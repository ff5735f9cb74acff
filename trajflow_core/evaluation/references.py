"""Trips that no model made. A score means something only beside theirs."""

from typing import TypeVar

import numpy as np
from scipy.spatial import KDTree

from ..data.dataset import TripDataset
from ..data.trips import Trips
from ..geo import earth
from ..runtime.parallel import THREADS

Some = TypeVar("Some", Trips, TripDataset)


def sample(trips: Some, count: int) -> Some:
    """At most `count` trips: always the same ones, whatever order they came in."""
    table = trips.ends.table if isinstance(trips, TripDataset) else trips.table
    by_id = table["trip_id"].argsort().to_numpy()
    return trips.take(by_id[np.random.default_rng(0).permutation(len(trips))[:count]])


def straight_lines(real: Trips | TripDataset) -> Trips:
    """Each real trip's two ends, and nothing between."""
    return real.ends


def replay(real: Trips, train: TripDataset) -> TripDataset:
    """For each real trip, and under its id, the training trip whose ends are nearest to its own."""
    nearest = KDTree(ends_of(train.ends)).query(ends_of(real), workers=THREADS)[1]
    return train.take(nearest).assign(trip_id=real.table["trip_id"].array)


def ends_of(trips: Trips) -> np.ndarray:
    """(trips, 6): origin and destination in space."""
    return np.hstack([earth.to_space(trips.lat[end], trips.lon[end]) for end in (trips.first, trips.last)])
