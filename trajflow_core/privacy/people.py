"""Who is one person."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..data.dataset import TripDataset
from ..data.trips import Trips
from ..files import read_dataset
from ..geo import earth
from ..runtime.groups import groups_of
from ..runtime.parallel import THREADS, mapped
from ..runtime.ragged import offsets_of
from ..runtime.spill import Spill, as_records, as_table

OWNED_STEP = np.dtype([("hash", np.uint64), ("owner", np.int32)])
STEPS_PER_PARTITION = 1_000_000
TOGETHER_METRES, TOGETHER_SECONDS = 200, 180  # at both ends of two trips
PAIRS_AT_ONCE = 1_000_000


def people_of(*sets: Trips | TripDataset) -> np.ndarray:
    """A number for the person behind each trip, through one or more sets of trips.

    Ids that share two consecutive fixes or that move together are one person, and so are all trips
    without an id. Whether two ids are joined depends on their trips alone, so removing a person leaves the
    others as they were.
    """
    datasets = [read_dataset(trips) for trips in sets]
    bounds = offsets_of(np.array([len(dataset) for dataset in datasets]))
    if any("user_id" not in dataset.ends.table for dataset in datasets):
        return np.zeros(bounds[-1], np.int64)
    ends = Trips.concat([dataset.ends for dataset in datasets])
    ids, names = ends.table["user_id"].factorize(use_na_sentinel=False)
    spill, partitions = (
        Spill(),
        sum(int(dataset.sizes.sum()) for dataset in datasets) // STEPS_PER_PARTITION + 1,
    )
    for dataset, first in zip(datasets, bounds, strict=False):
        for steps in mapped(_hashed_steps, dataset.batches(), ids[first:]):
            spill.scatter((steps["hash"] % partitions).astype(np.int64), as_table(steps))
    person = np.arange(len(names))
    for pairs in chain(mapped(_shared_owners, spill.partitions, spill), _moving_together(ends, ids)):
        graph = coo_array((np.ones(len(pairs)), tuple(person[pairs.T])), shape=(len(names),) * 2)
        person = connected_components(graph, directed=False)[1][person]
    return person[ids].astype(np.int64)


def _hashed_steps(ids: np.ndarray, batch: tuple[np.ndarray, Trips]) -> np.ndarray:
    rows, trips = batch
    fixes = pd.DataFrame({"time": trips.time, "lat": trips.lat, "lon": trips.lon}, copy=False)
    hashes = pd.util.hash_pandas_object(fixes, index=False).to_numpy()
    starts = np.delete(np.arange(len(hashes)), trips.last)
    steps = np.empty(len(starts), OWNED_STEP)
    steps["hash"] = hashes[starts] * np.uint64(31) + hashes[starts + 1]
    steps["owner"] = ids[rows].repeat(np.diff(trips.offsets) - 1)
    return steps


def _shared_owners(spill: Spill, partition: int) -> np.ndarray:
    """(pairs, 2) owners of the same step."""
    steps = as_records(spill.read(partition), OWNED_STEP)
    step, example = groups_of(steps["hash"].copy())
    owner, an_owner = steps["owner"], steps["owner"][example][step]
    return np.unique(np.c_[owner, an_owner][owner != an_owner], axis=0)


def _moving_together(ends: Trips, ids: np.ndarray) -> Iterator[np.ndarray]:
    """Batches of (pairs, 2) ids of which one made half of its trips or more with the other.

    Every companion of a trip counts. With only the nearest few, a stranger could part or join other people.
    """
    sides = [
        np.c_[
            earth.to_space(ends.lat[end], ends.lon[end]) / TOGETHER_METRES, ends.time[end] / TOGETHER_SECONDS
        ]
        for end in (ends.first, ends.last)
    ]
    tree, made = KDTree(np.hstack(sides), balanced_tree=False), np.bincount(ids)
    nearest = tree.query(tree.data, [2], p=np.inf, distance_upper_bound=1.1, workers=THREADS)[0][:, 0]
    has_company = nearest <= 1
    accompanied = np.flatnonzero(has_company & (2 * np.bincount(ids, has_company) >= made)[ids])
    near = tree.query_ball_point(tree.data[accompanied], 1, p=np.inf, workers=THREADS, return_length=True)
    # Batches are of whole ids, and bound the memory that a crowd takes.
    batch = np.cumsum(np.bincount(ids[accompanied], near)) // PAIRS_AT_ONCE
    for _, rows in pd.Series(accompanied).groupby(batch[ids[accompanied]]):
        trips = rows.to_numpy()
        found = KDTree(tree.data[trips]).sparse_distance_matrix(tree, 1, p=np.inf, output_type="ndarray")
        trip, other = np.divmod(pd.unique(trips[found["i"]] * len(made) + ids[found["j"]]), len(made))
        pair, first = groups_of(ids[trip], other)
        one, other = ids[trip[first]], other[first]
        yield np.c_[one, other][2 * np.bincount(pair) >= made[one]]
