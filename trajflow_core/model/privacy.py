"""The one rule through which a model learns anything about a place."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..compiled import kernel
from ..errors import TrajFlowError
from ..ragged import row_of
from ..trips import Trips


def people_of(trips: Trips) -> np.ndarray:
    """A number for the person behind each trip.

    Ids that share two consecutive fixes are one person, and so are all trips without an id.
    """
    if "user_id" not in trips.table:
        return np.zeros(len(trips), np.int64)
    ids, names = pd.factorize(trips.table["user_id"], use_na_sentinel=False)
    fixes = pd.DataFrame({"time": trips.time, "lat": trips.lat, "lon": trips.lon})
    hashes = pd.util.hash_pandas_object(fixes, index=False).to_numpy()
    steps = np.delete(np.arange(len(hashes)), trips.last)
    step, distinct = pd.factorize(hashes[steps] * np.uint64(31) + hashes[steps + 1])
    owner = ids[row_of(trips.offsets)[steps]]
    an_owner = np.empty(len(distinct), np.int64)
    an_owner[step] = owner
    copied = owner != an_owner[step]
    links = coo_array(
        (np.ones(copied.sum()), (owner[copied], an_owner[step[copied]])), shape=(len(names),) * 2
    )
    return connected_components(links, directed=False)[1][ids].astype(np.int64)


def require_people(trips: Trips, people: np.ndarray, min_people: int) -> None:
    count = len(np.unique(people))
    if count < min_people:
        cause = (
            f"These trips come from {count} {'person' if count == 1 else 'people'}"
            if "user_id" in trips.table
            else "These trips have no user ids, so they count as one person"
        )
        raise TrajFlowError(
            f"{cause}, and a model learns only places that {min_people} people share. If the data has no "
            "ids and each trip or file is a different person, say so with --person-per trip or "
            "--person-per file. For a model that you keep to yourself, use --min-people 1."
        )


def shared(group: np.ndarray, person: np.ndarray, weight: np.ndarray, min_people: int) -> np.ndarray:
    """The part of each record's weight that a model may learn about the record's group.

    Within a group, nobody counts for more than its `min_people`-th largest contributor. So a group
    of fewer people gets nothing, and one person's habit does not stand out in a larger one.
    `group` numbers the groups from 0, as `pandas.factorize` does.
    """
    return _shared(group, person, weight.astype(np.float64), min_people)


@kernel
def _shared(group: np.ndarray, person: np.ndarray, weight: np.ndarray, min_people: int) -> np.ndarray:
    allowed = np.zeros(len(group))
    if len(group) == 0:
        return allowed
    # Each group is a linked list of its records.
    head, following = np.full(group.max() + 1, -1), np.empty(len(group), np.int64)
    for record in range(len(group)):
        following[record], head[group[record]] = head[group[record]], record
    total, counted = np.zeros(person.max() + 1), np.zeros(person.max() + 1, np.bool_)
    members, largest = np.empty(len(total), np.int64), np.empty(min_people)
    for first in head:
        size, record = 0, first
        while record >= 0:
            if not counted[person[record]]:
                counted[person[record]], members[size] = True, person[record]
                size += 1
            total[person[record]] += weight[record]
            record = following[record]
        largest[:] = 0
        for member in members[:size]:
            if total[member] > largest[0]:
                place = 1
                while place < min_people and largest[place] < total[member]:
                    largest[place - 1] = largest[place]
                    place += 1
                largest[place - 1] = total[member]
        record = first if largest[0] > 0 else -1
        while record >= 0:
            allowed[record] = weight[record] * min(1.0, largest[0] / total[person[record]])
            record = following[record]
        for member in members[:size]:
            total[member], counted[member] = 0, False
    return allowed


def groups_of(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number from 0 for each distinct row of the columns, and one row of each group."""
    group = np.zeros(len(columns[0]), np.int64)
    for position, column in enumerate(columns):
        codes, values = pd.factorize(column)
        group = pd.factorize(group * len(values) + codes)[0] if position else codes
    example = np.empty(group.max(initial=-1) + 1, np.int64)
    example[group] = np.arange(len(group))
    return group, example
