"""The exact nearest of the city's training trips to each test trip, against all pairs, on every core."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from trajflow_core.evaluation.distances import MEASURES, Neighbours, paired
from trajflow_core.evaluation.paths import paths_in
from trajflow_core.files import read_dataset

from ..bench import Bench
from ..measuring import Facts, call, timed
from ..rows import Row, faster

SAMPLED = 5  # test trips, evenly spread, on which all pairs are timed
BLOCK = 20_000  # pairs


def run(bench: Bench) -> Iterator[Row]:
    files = bench.trips("test"), bench.trips("train")
    for measure in MEASURES:
        ours = call(by_search, *files, measure).checked()
        theirs = call(by_all_pairs, *files, measure).checked()
        found, among = np.array(ours.facts["km"]), ours.facts["among"]
        same = np.allclose(found[sampled(len(found))], theirs.facts["km"], rtol=1e-6)
        whole = theirs.seconds * len(found) / SAMPLED
        yield Row(f"{measure}, all pairs for {SAMPLED} of them", theirs, f"{whole:,.0f} s for all")
        what = f"{measure}, {len(found):,} among {among:,}"
        yield faster(what, ours, whole / ours.seconds, 200, "index included", same)


def sampled(count: int) -> np.ndarray:
    return np.linspace(0, count - 1, SAMPLED).astype(int)


def by_search(test: str, train: str, measure: str) -> Facts:
    queries, among = paths_in(read_dataset(test)), paths_in(read_dataset(train))
    Neighbours(among[:10]).nearest(queries[:2], measure)  # loads the kernels
    seconds, (km, _) = timed(lambda: Neighbours(among).nearest(queries, measure))
    return {"seconds": seconds, "km": km.tolist(), "among": len(among)}


def by_all_pairs(test: str, train: str, measure: str) -> Facts:
    """With TrajFlow's own kernels."""
    queries, among = paths_in(read_dataset(test)), paths_in(read_dataset(train))
    paired(queries[:2], among[:2], measure)
    seconds, km = 0.0, []
    for query in queries[sampled(len(queries))]:
        copies, blocks = (
            np.repeat(query[None], BLOCK, axis=0),
            np.split(among, range(BLOCK, len(among), BLOCK)),
        )
        runs = [timed(partial(paired, block, copies, measure)) for block in blocks]
        seconds += sum(spent for spent, _ in runs)
        km.append(min(distances.min() for _, distances in runs))
    return {"seconds": seconds, "km": km}
