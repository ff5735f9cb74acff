"""Modes by a classifier learned from labelled trips. It lives in memory, and is never saved."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...data.trips import UNKNOWN_MODE, Trips
from ...errors import Option, TrajFlowError
from ...runtime.ragged import offsets_of, row_of
from .features import RailDistance, features_of
from .steps import Steps

FEWEST_TRIPS = 10  # of each of two modes
MOST_ROWS = 100_000  # more add time and no accuracy
SPARSE_INTERVAL = 60  # seconds


@dataclass(frozen=True)
class LearnedClassifier:
    trees: Any

    def __call__(self, features: pd.DataFrame) -> np.ndarray:
        return self.trees.predict(features[self.trees.feature_names_in_])


def learn_classifier(
    labelled: Iterable[Trips], rail_distance: RailDistance | None = None
) -> LearnedClassifier:
    """Boosted trees that give the modes of these batches. Trips with no mode are passed over.

    Each trip is also seen with a fix a minute, since the trips to be labelled may be sparser than these.
    """
    from sklearn.ensemble import HistGradientBoostingClassifier

    tables, modes = [], []
    for batch in labelled:
        trips = batch.take((batch.table["mode"] != UNKNOWN_MODE).to_numpy())
        if len(trips):
            for steps in (Steps.of(trips.time, trips.lat, trips.lon, trips.offsets), _thinned(trips)):
                tables.append(features_of(steps, rail_distance))
                modes.append(trips.table["mode"].to_numpy(str))
    mode = np.concatenate([np.array([], str), *modes])
    if (np.unique(mode, return_counts=True)[1] >= 2 * FEWEST_TRIPS).sum() < 2:
        raise TrajFlowError(
            f"To learn modes, the labelled trips need at least {FEWEST_TRIPS} trips of each of two modes.",
            Option("modes", "infer", "to go by rules instead"),
        )
    rows = np.random.default_rng(0).permutation(len(mode))[:MOST_ROWS]
    features = pd.concat(tables).iloc[rows].dropna(axis="columns", how="all")
    trees = HistGradientBoostingClassifier(
        max_depth=5,
        max_iter=150,
        learning_rate=0.06,
        min_samples_leaf=10,
        l2_regularization=1,
        max_features=0.3,
        early_stopping=False,
        random_state=0,
    )
    return LearnedClassifier(trees.fit(features, mode[rows]))


def _thinned(trips: Trips) -> Steps:
    elapsed = trips.time - trips.time[trips.first][row_of(trips.offsets)]
    keep = np.diff(elapsed // SPARSE_INTERVAL, prepend=0) != 0
    keep[trips.first] = keep[trips.last] = True
    return Steps.of(trips.time[keep], trips.lat[keep], trips.lon[keep], offsets_of(keep)[trips.offsets])
