"""Which trips a model does not learn from. The rules are seeded, so that no trip need be stored."""

import hashlib

import numpy as np
import pandas as pd

from ..data.dataset import FIXES, TripDataset
from ..data.trips import Trips
from ..files import read_dataset
from ..privacy.people import people_of
from ..runtime.ragged import offsets_of

SHARE = 0.05
MOST = 5000
AUDITED_FROM = 200  # people
ONE_IN, FEWEST_ASIDE, MOST_ASIDE = 40, 12, 500  # people


def held_out(trips: Trips | TripDataset, seed: int) -> np.ndarray:
    """A mask of every trip that a model trained on these with this seed does not learn from."""
    dataset = read_dataset(trips)
    aside = set_aside(dataset.ends, people_of(dataset), seed)
    return aside | validation(dataset.ends, aside, seed)


def set_aside(trips: Trips, person: np.ndarray, seed: int) -> np.ndarray:
    """A mask of a few whole people to audit the model against, if there are enough to spare them."""
    sizes = np.bincount(person)
    if len(sizes) < AUDITED_FROM:
        return np.zeros(len(trips), bool)
    ids = pd.DataFrame({"person": trips.table["user_id"], "seed": seed})
    hashes = pd.util.hash_pandas_object(ids, index=False).groupby(person).min()
    chosen = hashes[sizes <= SHARE * len(trips)].nsmallest(
        np.clip(len(sizes) // ONE_IN, FEWEST_ASIDE, MOST_ASIDE)
    )
    aside = np.isin(person, chosen.index)
    return aside & ~np.isin(person, person[~_mode_is_among(trips, ~aside)])


def validation(trips: Trips, aside: np.ndarray, seed: int) -> np.ndarray:
    """A mask of up to a twentieth of the trips: whole person-days, unless all of those are too large.

    No mode is held out entirely.
    """
    wanted, departure = min(SHARE * len(trips), MOST), trips.departure.tz_localize(None)
    for when in (departure.normalize(), departure):
        hashes = pd.DataFrame({"person": trips.table.get("user_id", ""), "day": when, "seed": seed})
        _, group, sizes = np.unique(
            pd.util.hash_pandas_object(hashes, index=False), return_inverse=True, return_counts=True
        )
        if (fits := sizes <= wanted).any():
            break
    held = (fits & (np.cumsum(sizes * fits) <= wanted))[group]
    return held & ~aside & _mode_is_among(trips, ~held & ~aside)


def _mode_is_among(trips: Trips, chosen: np.ndarray) -> np.ndarray:
    modes = trips.table["mode"]
    return modes.isin(modes[chosen].unique()).to_numpy()


def fingerprint(trips: Trips | TripDataset) -> str:
    """Tells one set of trips from another."""
    dataset = read_dataset(trips)
    digest = hashlib.sha256(offsets_of(dataset.sizes).data)
    for name in FIXES:
        for values in dataset.column(name):
            digest.update(values.data)
    return digest.hexdigest()[:8]
