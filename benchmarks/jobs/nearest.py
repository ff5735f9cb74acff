"""The exact nearest of the city's training trips to each test trip, against all pairs, on every core."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from trajflow_core.evaluation.distances import MEASURES, paired
from trajflow_core.evaluation.neighbours import ExactNeighbourIndex
from trajflow_core.evaluation.resampling import resample_dataset
from trajflow_core.files import read_dataset

from ..inputs import Setup
from ..measuring import Results, call, timed
from ..rows import Row, speedup_row

SAMPLED = 5  # test trips, evenly spread, on which all pairs are timed
BLOCK = 20_000  # pairs


def run(setup: Setup) -> Iterator[Row]:
    files = setup.trips("test"), setup.trips("train")
    for measure in MEASURES:
        ours = call(by_search, *files, measure).checked()
        theirs = call(by_all_pairs, *files, measure).checked()
        found, among = np.array(ours.results["km"]), ours.results["among"]
        same = np.allclose(found[sampled(len(found))], theirs.results["km"], rtol=1e-6)
        whole = theirs.seconds * len(found) / SAMPLED
        yield Row(f"{measure}, all pairs for {SAMPLED} of them", theirs, f"{whole:,.0f} s for all")
        what = f"{measure}, {len(found):,} among {among:,}"
        yield speedup_row(what, ours, whole / ours.seconds, 200, "index included", same)


def sampled(count: int) -> np.ndarray:
    return np.linspace(0, count - 1, SAMPLED).astype(int)


def by_search(test: str, train: str, measure: str) -> Results:
    queries, among = resample_dataset(read_dataset(test)), resample_dataset(read_dataset(train))
    ExactNeighbourIndex(among[:10]).nearest(queries[:2], measure)  # loads the kernels
    seconds, (km, _) = timed(lambda: ExactNeighbourIndex(among).nearest(queries, measure))
    return {"seconds": seconds, "km": km.tolist(), "among": len(among)}


def by_all_pairs(test: str, train: str, measure: str) -> Results:
    """With TrajFlow's own kernels."""
    queries, among = resample_dataset(read_dataset(test)), resample_dataset(read_dataset(train))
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
