"""Modes by a few rules, which need no labelled trips. Speeds are m/s; `features_of` defines the features."""

import numpy as np
import pandas as pd


def by_rules(features: pd.DataFrame) -> np.ndarray:
    """WALK, BIKE, BUS, CAR or TRAIN for each row: the first whose rule holds, or else CAR."""
    trip = features
    fast = trip.cruise_50 > 14
    between_stations = (trip.cruise_25 > trip.cruise_90 * 2 / 3) & (trip.slowdowns_per_km > 0.15)
    never_turns = (trip.turns_per_km == 0) & (trip.length > 5000)
    moves_like_train = (trip.cruise_50 > 42) | (fast & (between_stations | never_turns))
    # Both are false where the map cannot tell.
    on_rails, off_rails = trip.rail_share > 0.8, trip.rail_share < 0.3
    rules = {
        "WALK": trip.cruise_25 < 1.8,
        "BIKE": trip.speed_95 < 6.5,
        "TRAIN": (moves_like_train & ~off_rails) | (on_rails & (trip.cruise_50 > 8)),
        "BUS": (trip.speed_95 < 15) & (trip.slow_share > 0.1) & (trip.turn_50 < 0.3),
    }
    return np.select(list(rules.values()), list(rules), "CAR")
