"""Who is one person."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..data.dataset import TripDataset
from ..data.trips import Trips
from ..errors import Option, TrajFlowError
from ..files import read_dataset
from ..runtime.groups import groups_of
from ..runtime.parallel import mapped
from ..runtime.ragged import offsets_of
from ..runtime.spill import Spill, as_records, as_table

OWNED_STEP = np.dtype([("hash", np.uint64), ("owner", np.int32)])
STEPS_PER_PARTITION = 1_000_000


def people_of(*sets: Trips | TripDataset) -> np.ndarray:
    """A number for the person behind each trip, through one or more sets of trips.

    Ids that share two consecutive fixes are one person, and so are all trips without an id.
    """
    datasets = [read_dataset(trips) for trips in sets]
    bounds = offsets_of(np.array([len(dataset) for dataset in datasets]))
    if any("user_id" not in dataset.ends.table for dataset in datasets):
        return np.zeros(bounds[-1], np.int64)
    ids, names = pd.concat([dataset.ends.table["user_id"] for dataset in datasets]).factorize(
        use_na_sentinel=False
    )
    spill, partitions = (
        Spill(),
        sum(int(dataset.sizes.sum()) for dataset in datasets) // STEPS_PER_PARTITION + 1,
    )
    for dataset, first in zip(datasets, bounds, strict=False):
        for steps in mapped(_hashed_steps, dataset.batches(), ids[first:]):
            spill.scatter((steps["hash"] % partitions).astype(np.int64), as_table(steps))
    pairs = np.concatenate(list(mapped(_shared_owners, spill.partitions, spill)))
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(names),) * 2)
    return connected_components(graph, directed=False)[1][ids].astype(np.int64)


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


def require_people(trips: Trips, people: np.ndarray, min_people: int) -> None:
    count = len(np.unique(people))
    if count < min_people:
        cause = (
            f"These trips come from {count} {'person' if count == 1 else 'people'}"
            if "user_id" in trips.table
            else "These trips have no user ids, so they count as one person"
        )
        raise TrajFlowError(
            f"{cause}, and a model learns only places that {min_people} people share.",
            Option("person_per", "trip", "if each trip is another person"),
            Option("person_per", "file", "if each file is"),
            Option("min_people", 1, "for a model that you keep to yourself"),
        )
