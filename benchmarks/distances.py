"""Time DTW against dtaidistance's C code, and the nearest-neighbour search against all pairs.

python benchmarks/distances.py [TRIPS] [--queries 1000] [--among 20000]
"""

import argparse
import time

import numpy as np
from dtaidistance import dtw_ndim

from trajflow_core import read_trips, simulate
from trajflow_core.evaluation.distances import DTW, MEASURES, Neighbours, pair_up, paired
from trajflow_core.evaluation.paths import paths_of
from trajflow_core.evaluation.references import sample

BLOCK = 60  # paths, each against all the others


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def against_dtaidistance(paths):
    first, second = np.triu_indices(len(paths), 1)
    pairs, series = (paths[first], paths[second]), np.ascontiguousarray(paths.transpose(0, 2, 1))
    options = {"inner_dist": "euclidean", "compact": True, "parallel": False}
    ours, found = min((timed(pair_up, 0, len(first), *pairs, DTW) for _ in range(3)), key=lambda run: run[0])
    theirs, expected = min(
        (timed(dtw_ndim.distance_matrix_fast, series, **options) for _ in range(3)), key=lambda run: run[0]
    )
    np.testing.assert_allclose(found, expected, rtol=1e-9)
    print(
        f"DTW of 120 x 120 points, one core: {1e6 * ours / len(first):.1f} us a pair; "
        f"dtaidistance {1e6 * theirs / len(first):.1f} us ({theirs / ours:.1f} times)"
    )


def against_all_pairs(queries, among):
    some = max(1, 60_000 // len(among))
    every_pair = np.repeat(queries[:some], len(among), axis=0), np.tile(among, (some, 1, 1))
    indexing, neighbours = timed(Neighbours, among)
    for measure in MEASURES:
        neighbours.nearest(queries[:2], measure)  # compiles
        ours, (found, _) = timed(neighbours.nearest, queries, measure)
        sampled, expected = timed(paired, *every_pair, measure)
        np.testing.assert_allclose(found[:some], expected.reshape(some, -1).min(axis=1), rtol=1e-6)
        ours, theirs = ours + indexing, sampled * len(queries) / some
        print(
            f"Nearest {measure}, {len(queries):,} among {len(among):,}: {ours:.2f} s; "
            f"all pairs {theirs:,.0f} s, timed on {some} ({theirs / ours:,.0f} times)"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trips", nargs="?", help="default: simulated trips in Central Tokyo")
    parser.add_argument("--queries", type=int, default=1000)
    parser.add_argument("--among", type=int, default=20_000)
    arguments = parser.parse_args()
    count = arguments.queries + arguments.among
    trips = read_trips(arguments.trips) if arguments.trips else simulate(count, region="central-tokyo")
    paths = paths_of(sample(trips, count))
    against_dtaidistance(paths[:BLOCK])
    against_all_pairs(paths[: arguments.queries], paths[arguments.queries :])
