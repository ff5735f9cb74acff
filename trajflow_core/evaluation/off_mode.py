"""Trips that leave the ways which their own mode took in the training trips."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ..data.dataset import TripDataset
from ..geo import earth
from ..runtime.parallel import THREADS
from ..runtime.ragged import row_of

NEAR_KM = 0.2
MOST_AWAY = 0.2  # of a trip's way


def off_mode(paths: np.ndarray, modes: np.ndarray, train: TripDataset) -> np.ndarray:
    """1 for each resampled trip with much of its way far from every training fix of its mode, and else 0.

    NaN where no training trip has that mode.
    """
    points = paths.transpose(0, 2, 1)
    away = np.ones(points.shape[:2], bool)
    for _, batch in train.batches():
        codes, names = batch.table["mode"].factorize()
        fixes, code_of_fix = earth.to_space(batch.lat, batch.lon) / 1000, codes[row_of(batch.offsets)]
        for code, name in enumerate(names):
            # A trip that is near enough to earlier batches needs no further look.
            open_points = away & ((modes == name) & (away.mean(axis=1) > MOST_AWAY))[:, None]
            if open_points.any():
                away[open_points] = _are_away(points[open_points], fixes[code_of_fix == code])
    known = np.isin(modes, train.ends.table["mode"].unique())
    return np.where(known, away.mean(axis=1) > MOST_AWAY, np.nan)


def _are_away(points: np.ndarray, fixes: np.ndarray) -> np.ndarray:
    """Most points share a small cube with a fix, and only the rest need the slower search."""
    away = ~pd.Index(_cubes(points)).isin(_cubes(fixes))
    tree = KDTree(fixes, compact_nodes=False, balanced_tree=False)
    away[away] = tree.query(points[away], distance_upper_bound=NEAR_KM, workers=THREADS)[0] > NEAR_KM
    return away


def _cubes(points: np.ndarray) -> np.ndarray:
    """A number for each point's cube, whose diagonal is NEAR_KM."""
    return np.floor(points * (3**0.5 / NEAR_KM)).astype(np.int64) @ [1, 2**20, 2**40]
