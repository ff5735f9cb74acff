"""Sampling trips so that one person's presence changes no one else's sample."""

import numpy as np
import pandas as pd

from ..data.trips import Trips


def in_sample(trips: Trips, fraction: float) -> np.ndarray:
    """A mask of about this fraction of the trips. Each is chosen by a hash of its own first fix alone."""
    start = pd.DataFrame({"time": trips.time[trips.first], "lat": trips.lat[trips.first]})
    return pd.util.hash_pandas_object(start, index=False).to_numpy() <= fraction * 2.0**64
