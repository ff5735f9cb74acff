"""Baselines that need no model, whose scores stand beside the generated trips'."""

import numpy as np
from scipy.spatial import KDTree

from ..data.dataset import TripDataset
from ..data.trips import Trips
from ..geo import earth
from ..runtime.parallel import THREADS


def sample_rows(trips: Trips, count: int) -> np.ndarray:
    """The rows of at most `count` trips: always the same trips, whatever order they came in."""
    by_id = trips.table["trip_id"].argsort().to_numpy()
    return by_id[np.random.default_rng(0).permutation(len(trips))[:count]]


def straight_lines(real: Trips) -> Trips:
    """Each real trip's two ends, and nothing between."""
    return real.ends


def replay(real: Trips, train: TripDataset) -> TripDataset:
    """For each real trip, and under its id, the training trip whose ends are nearest to its own."""
    nearest = KDTree(endpoints_xyz(train.ends)).query(endpoints_xyz(real), workers=THREADS)[1]
    return train.take(nearest).assign(trip_id=real.table["trip_id"].array)


def endpoints_xyz(trips: Trips) -> np.ndarray:
    """(trips, 6): x, y and z of the origin and of the destination, in metres from the Earth's centre."""
    return np.hstack([earth.to_space(trips.lat[end], trips.lon[end]) for end in (trips.first, trips.last)])
