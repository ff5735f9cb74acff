"""Which trips a model does not learn from. The rules are seeded, so that no trip need be stored."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd

from ..data.dataset import FIXES
from ..data.trips import Trips
from ..files import read_dataset
from ..privacy.people import people_of
from ..runtime.groups import groups_of
from ..runtime.ragged import offsets_of
from .card import Card

SHARE = 0.05
MOST = 5000
# Of models of formats 1 and 2: from so many people, one in 40 was set aside, within these limits.
SET_ASIDE_FROM, ONE_IN, FEWEST_ASIDE, MOST_ASIDE = 200, 40, 12, 500


def held_out(trips: Any, seed: int | Card) -> np.ndarray:
    """A mask of the trips that a model did not learn from, given its card.

    With a seed, it is those that default training with that seed leaves out.
    """
    dataset, card = read_dataset(trips), seed if isinstance(seed, Card) else None
    ends, number = dataset.ends, seed.seed if isinstance(seed, Card) else seed
    if card.protected if card else not ends.are_simulated:
        return independent_holdout(ends, number)
    aside = (
        set_aside(ends, people_of(dataset), number) if card and card.set_aside else np.zeros(len(ends), bool)
    )
    return aside | validation(ends, number, aside)


def independent_holdout(trips: Trips, seed: int) -> np.ndarray:
    """A twentieth of the person-days, each by its own lot, so that nobody's trips depend on anyone else's."""
    time, lat, lon = (column[trips.first] for column in (trips.time, trips.lat, trips.lon))
    day = (time + lon * 240) // 86400  # by the sun
    # The lot is that of the day's first fix. An id only groups: a made-up one depends on those before it.
    person = (
        trips.table["user_id"].factorize(use_na_sentinel=False)[0] if "user_id" in trips.table else 0 * day
    )
    order = np.lexsort((lon, lat, time))
    group, first = groups_of(person[order], day[order])
    starts = pd.DataFrame({"time": time, "lat": lat, "lon": lon, "seed": seed}).iloc[order[first]]
    held = np.empty(len(trips), bool)
    held[order] = (pd.util.hash_pandas_object(starts, index=False).to_numpy() < SHARE * 2**64)[group]
    return held


def validation(trips: Trips, seed: int, aside: np.ndarray | np.bool_ = np.False_) -> np.ndarray:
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


def set_aside(trips: Trips, person: np.ndarray, seed: int) -> np.ndarray:
    sizes = np.bincount(person)
    if len(sizes) < SET_ASIDE_FROM:
        return np.zeros(len(trips), bool)
    ids = pd.DataFrame({"person": trips.table["user_id"], "seed": seed})
    hashes = pd.util.hash_pandas_object(ids, index=False).groupby(person).min()
    chosen = hashes[sizes <= SHARE * len(trips)].nsmallest(
        np.clip(len(sizes) // ONE_IN, FEWEST_ASIDE, MOST_ASIDE)
    )
    aside = np.isin(person, chosen.index)
    return aside & ~np.isin(person, person[~_mode_is_among(trips, ~aside)])


def _mode_is_among(trips: Trips, chosen: np.ndarray) -> np.ndarray:
    modes = trips.table["mode"]
    return modes.isin(modes[chosen].unique()).to_numpy()


def fingerprint(trips: Any) -> str:
    """Tells one set of trips from another."""
    dataset = read_dataset(trips)
    digest = hashlib.sha256(offsets_of(dataset.sizes).data)
    for name in FIXES:
        for values in dataset.column(name):
            digest.update(values.data)
    return digest.hexdigest()[:8]
