"""Which trips a model is validated on. The rule is seeded, so that no trip need be stored."""

import hashlib

import numpy as np
import pandas as pd

from ..trips import Trips

SHARE = 0.05
MOST = 5000


def held_out(trips: Trips, seed: int) -> np.ndarray:
    """A mask of whole person-days that hold up to a twentieth of the trips. No mode is held out entirely."""
    days = pd.DataFrame(
        {
            "person": trips.table.get("user_id", ""),
            "day": trips.departure.tz_localize(None).normalize(),
            "seed": seed,
        }
    )
    _, lot, sizes = np.unique(
        pd.util.hash_pandas_object(days, index=False), return_inverse=True, return_counts=True
    )
    wanted = min(SHARE * len(trips), MOST)
    fits = sizes <= wanted
    held = (fits & (np.cumsum(sizes * fits) <= wanted))[lot]
    modes = trips.table["mode"]
    return held & modes.isin(modes[~held].unique()).to_numpy()


def fingerprint(trips: Trips) -> str:
    """Tells one set of trips from another."""
    digest = hashlib.sha256()
    for array in (trips.offsets, trips.time, trips.lat, trips.lon):
        digest.update(array.tobytes())
    return digest.hexdigest()[:8]
