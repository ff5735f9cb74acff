"""The rule through which a model learns anything about a place. `crowds` has it as running sums."""

import numpy as np

from ..runtime.compiled import kernel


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
