"""Modes by a few rules, which need no labelled trips. Speeds are m/s; `features_of` defines the features."""

import numpy as np
import pandas as pd


def by_rules(features: pd.DataFrame) -> np.ndarray:
    """WALK, BIKE, BUS, CAR or TRAIN for each row: the first whose rule holds, or else CAR."""
    goes_nowhere = (features.direct < 400) & (features.mean_speed < 3)  # a poor signal makes a walk look fast
    fast = features.cruise_50 > 14
    between_stations = (features.cruise_25 > features.cruise_90 * 2 / 3) & (features.slowdowns_per_km > 0.15)
    never_turns = (features.turns_per_km == 0) & (features.length > 5000)
    moves_like_train = (features.cruise_50 > 42) | (fast & (between_stations | never_turns))
    # Both are false where the map cannot tell.
    on_rails, off_rails = features.rail_share > 0.8, features.rail_share < 0.3
    rules = {
        "WALK": (features.cruise_25 < 1.8) | goes_nowhere,
        "BIKE": features.speed_95 < 6.5,
        "TRAIN": (moves_like_train & ~off_rails) | (on_rails & (features.cruise_50 > 8)),
        "BUS": (features.speed_95 < 15) & (features.slow_share > 0.1) & (features.turn_50 < 0.3),
    }
    return np.select(list(rules.values()), list(rules), "CAR")
