"""DTW of 120 x 120 points in a batch, against dtaidistance's C code: the best of three runs."""

import os
from collections.abc import Iterator
from functools import partial

import numpy as np

import trajflow_core as api
from trajflow_core.evaluation.distances import paired
from trajflow_core.evaluation.resampling import resample

from ..inputs import Setup
from ..measuring import Results, call, timed
from ..rows import Row, speedup_row


def run(setup: Setup) -> Iterator[Row]:
    count = 20 if setup.quick else 150
    pairs = count * (count - 1) // 2
    for cores in sorted({1, os.cpu_count() or 1}):
        ours = call(with_trajflow, setup.trips("test"), count, cores=cores).checked()
        what, right = f"{pairs:,} pairs on {cores} core{'s' * (cores > 1)}", []
        for pruning in (False, True):
            theirs = call(with_dtaidistance, setup.trips("test"), count, cores > 1, pruning, cores=cores)
            same = np.allclose(ours.results["km"], theirs.results.get("km", np.nan), rtol=1e-9)
            right += [theirs.seconds] * same
            result = f"{1e6 * theirs.seconds / pairs:.1f} µs a pair" + "; other answers" * (not same)
            yield Row(f"dtaidistance{' with pruning' * pruning}, {what}", theirs, result)
        times, result = (
            min(right, default=np.nan) / ours.seconds,
            f"{1e6 * ours.seconds / pairs:.1f} µs a pair",
        )
        yield speedup_row(f"TrajFlow, {what}", ours, times, 4, result, same=bool(right))


def some_paths(trips: str, count: int) -> np.ndarray:
    return resample(api.read_trips(trips).take(slice(count)))


def with_trajflow(trips: str, count: int) -> Results:
    first, second = some_paths(trips, count)[np.array(np.triu_indices(count, 1))]
    seconds, km = timed(lambda: paired(first, second, "dtw"), runs=3)
    return {"seconds": seconds, "km": km.tolist()}


def with_dtaidistance(trips: str, count: int, parallel: bool, pruning: bool) -> Results:
    """Every pair in one call to C."""
    from dtaidistance.dtw_ndim import distance_matrix

    series = np.ascontiguousarray(some_paths(trips, count).transpose(0, 2, 1))
    options = {"inner_dist": "euclidean", "compact": True, "parallel": parallel, "use_pruning": pruning}
    seconds, km = timed(partial(distance_matrix, series, use_c=True, **options), runs=3)
    return {"seconds": seconds, "km": list(km)}
