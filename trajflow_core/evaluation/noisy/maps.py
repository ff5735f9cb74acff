"""A density map from noisy sums: a coarse release finds where to look, and how fine the cells can be."""

import numpy as np
import pandas as pd

from ...geo import earth, grid
from .releases import Releases, Sums

AREA_LEVEL, COARSE_LEVEL, FINEST_LEVEL = 11, 7, 2  # of the grid: cells of about 60 km, 4 km and 120 m
AREA_SHARE, COARSE_SHARE, MAP_SHARE = 0.07, 0.07, 0.58  # of the budget
CLEAR = 3.7  # sigmas, which one empty cell in 10,000 passes
SIGNAL = 3  # sigmas that a typical cell of the map is to hold
MOST_CELLS = 100_000  # in one release
AROUND = np.array([east + 1j * north for east in (-1, 0, 1) for north in (-1, 0, 1)])
SMOOTHING = np.where(AROUND == 0, 3.0, 1.0)  # weights of a cell and its neighbours


def noisy_map(releases: Releases, min_people: int) -> pd.DataFrame:
    """The cells that stand out of the noise, if any: lat, lon, metres, and each set's percentage of the map.

    `noise` is the standard deviation of the difference between the sets.
    """
    areas = releases.areas(AREA_SHARE, AREA_LEVEL).sort_values(ascending=False)
    keys = _parts(areas.index[areas >= min_people].to_numpy(), AREA_LEVEL, COARSE_LEVEL)
    if not len(keys):
        return pd.DataFrame()
    coarse = releases.use(COARSE_SHARE, COARSE_LEVEL, keys)
    if not (clear := _clear(coarse, keys, COARSE_LEVEL, min_people)).any():
        return pd.DataFrame()
    values = coarse.values[0, clear]
    level = _affordable_level(values, coarse.sigmas[0, 0] * (COARSE_SHARE / MAP_SHARE) ** 0.5)
    keys = _parts(keys[clear][np.argsort(-values)], COARSE_LEVEL, level)
    fine = releases.use(MAP_SHARE, level, keys)
    clear = _clear(fine, keys, level, min_people)
    values, (centres, metres) = fine.values[:, clear].clip(0), grid.squares(keys[clear])
    scales, (lat, lon) = 100 / values.sum(axis=1, keepdims=True).clip(1), earth.from_plane(centres)
    percents = {name.lower(): own for name, own in zip(releases.names, scales * values, strict=True)}
    noise = np.linalg.norm(scales * fine.sigmas)
    return pd.DataFrame({"lat": lat, "lon": lon, "metres": metres, **percents, "noise": noise})


def _affordable_level(values: np.ndarray, sigma: float) -> int:
    """A person's vector has length 1, so the sum in a typical cell about halves with the cell's width."""
    typical = values @ values / values.sum()
    halvings = np.log2(max(1, typical / (SIGNAL * sigma)))
    # The busy cells are to fit in one release.
    halvings = min(halvings, np.log(max(1, MOST_CELLS / len(values))) / np.log(4))
    return max(FINEST_LEVEL, COARSE_LEVEL - int(halvings))


def _clear(sums: Sums, keys: np.ndarray, level: int, min_people: int) -> np.ndarray:
    """A mask of the cells that pass the floor, and stand out of the noise alone or with their neighbours."""
    private = sums.values[sums.sigmas[:, 0] > 0]
    values, sigma = private.mean(axis=0), sums.sigmas[0, 0] / len(private) ** 0.5
    smoothed = np.append(values, 0)[grid.rows_among(keys, _around(keys, level))] @ SMOOTHING
    strongest = np.maximum(values, smoothed / np.linalg.norm(SMOOTHING))
    return (strongest >= CLEAR * sigma) & (values >= min_people)


def _parts(keys: np.ndarray, level: int, finer: int) -> np.ndarray:
    """Sorted keys of the finer cells in and around some cells. Past MOST_CELLS, the last are left out."""
    parts = 4 ** (level - finer)
    parents = pd.Index(np.r_[keys, _around(keys, level).ravel()]).unique().to_numpy()[: MOST_CELLS // parts]
    return np.sort((grid.key_of(grid.parts_of(parents)[0], finer, 0)[:, None] + np.arange(parts)).ravel())


def _around(keys: np.ndarray, level: int) -> np.ndarray:
    """(cells, 9) keys of each cell and its neighbours."""
    points = grid.squares(keys)[0][:, None] + AROUND * grid.FINEST * 2**level
    return grid.key_of(grid.codes_at(points.ravel()), level, 0).reshape(points.shape)
