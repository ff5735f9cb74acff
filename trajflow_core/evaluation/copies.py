"""Trips that are much nearer to one training trip than to any other. `auditing` tests this by person."""

import numpy as np
from scipy.spatial import KDTree

from ..data.dataset import TripDataset
from ..runtime.compiled import kernel
from ..runtime.parallel import THREADS, in_slices
from .resampling import POINTS, resample, resample_dataset

KEY_POINTS = np.round(np.linspace(0.1, 0.9, 5) * (POINTS - 1)).astype(int)  # by which trips are looked up
CANDIDATES = 20  # in each direction of travel
COMPARED = np.arange(POINTS // 10, POINTS - POINTS // 10, 4)  # without the ends, which a request may dictate
CHANCE_SHARE = 0.05  # of real trips that count as copies, which sets the threshold


def closeness_ratios(paths: np.ndarray, train: TripDataset) -> np.ndarray:
    """For resampled trips, the distance to the closest training trip over that to the next closest."""
    if len(train) < 2:
        return np.full(len(paths), np.nan)
    keys = np.empty((len(train), 3 * len(KEY_POINTS)))
    for rows, batch in train.batches():
        keys[rows] = resample(batch)[..., KEY_POINTS].reshape(len(rows), -1)
    both_ways = np.stack(
        [paths[..., points].reshape(len(paths), -1) for points in (KEY_POINTS, KEY_POINTS[::-1])], 1
    )
    found = KDTree(keys, balanced_tree=False).query(both_ways, min(CANDIDATES, len(train)), workers=THREADS)[
        1
    ]
    candidates = np.sort(found.reshape(len(paths), -1))
    fresh = np.diff(candidates, prepend=-1) > 0
    own, (needed, other) = np.nonzero(fresh)[0], np.unique(candidates[fresh], return_inverse=True)
    others, km = resample_dataset(train.take(needed)), np.full(candidates.shape, np.inf)
    km[fresh] = np.concatenate(in_slices(_mutual_offsets, len(own), paths, own, others, other))
    closest, next_closest = np.sort(km)[:, :2].T
    return closest / (next_closest + 1e-9)


def copied_share(real: np.ndarray, generated: np.ndarray) -> float:
    """From each side's ratios, which are NaN where they were not measured."""
    real, generated = real[~np.isnan(real)], generated[~np.isnan(generated)]
    return (
        float(np.mean(generated < np.quantile(real, CHANCE_SHARE)))
        if len(real) and len(generated)
        else np.nan
    )


@kernel
def _mutual_offsets(
    start: int, stop: int, paths: np.ndarray, own: np.ndarray, others: np.ndarray, other: np.ndarray
) -> np.ndarray:
    km = np.empty(stop - start)
    for pair in range(start, stop):
        a, b = paths[own[pair]], others[other[pair]]
        km[pair - start] = _offset(a, b) + _offset(b, a)
    return km


@kernel
def _offset(a: np.ndarray, b: np.ndarray) -> float:
    """The summed distances from some points of one path to the line of another."""
    count = len(COMPARED)
    x, y, z, least = np.empty(count), np.empty(count), np.empty(count), np.empty(count)
    for k, point in enumerate(COMPARED):
        x[k], y[k], z[k], least[k] = a[0, point], a[1, point], a[2, point], np.inf
    for i in range(1, POINTS):
        x0, y0, z0 = b[0, i - 1], b[1, i - 1], b[2, i - 1]
        dx, dy, dz = b[0, i] - x0, b[1, i] - y0, b[2, i] - z0
        scale = 1 / (dx * dx + dy * dy + dz * dz + 1e-18)
        for k in range(count):
            u, v, w = x[k] - x0, y[k] - y0, z[k] - z0
            share = min(max((u * dx + v * dy + w * dz) * scale, 0.0), 1.0)
            least[k] = min(least[k], (u - share * dx) ** 2 + (v - share * dy) ** 2 + (w - share * dz) ** 2)
    return sum(np.sqrt(least))
