"""The rule of `privacy.shared` as running sums, for more records than memory holds.

A key keeps the amounts of its few largest contributors apart, and one sum for all the others, whom
the rule never cuts.
"""

import numpy as np

from ..runtime.compiled import inner, kernel

ENTRY = np.dtype(
    [
        ("key", np.int64),  # plus one, so that zero is an empty slot
        ("person", np.int32),  # who is contributing now
        ("count", np.int32),  # of the largest, which stand in falling order in a pool
        ("start", np.int64),
        # Amounts are complex: the weight that ranks people, and a companion that is cut in proportion.
        ("current", np.complex64),
        ("others", np.complex128),
    ]
)


class CrowdSums:
    """Sums by key, in which nobody counts for more than the key's `crowd`-th largest contributor."""

    def __init__(self, crowd: int) -> None:
        self.crowd, self.keys, self.pooled = crowd, 0, 0
        self.table, self.pool = np.zeros(1024, ENTRY), np.empty(1024 + 2 * crowd, np.complex64)

    def add(self, keys: np.ndarray, person: np.ndarray, amounts: np.ndarray) -> None:
        """Over all calls, each person's records of a key must come together."""
        done = 0
        while True:
            done, self.keys, self.pooled = _add(
                self.table, self.pool, self.crowd, keys, person, amounts, done, self.keys, self.pooled
            )
            if done == len(keys):
                return
            if 2 * self.keys >= len(self.table):
                self.table = _moved(self.table, np.zeros(2 * len(self.table), ENTRY))
            else:
                self.pool = np.resize(self.pool, 2 * len(self.pool))

    def totals(self) -> tuple[np.ndarray, np.ndarray]:
        """The sorted keys that a crowd shares, and their sums."""
        sums = _totals(self.table, self.pool, self.crowd)
        slots = np.flatnonzero(sums)
        slots = slots[np.argsort(self.table["key"][slots])]
        return self.table["key"][slots] - 1, sums[slots]


@inner
def _slot_of(table: np.ndarray, key: int) -> int:
    mask = len(table) - 1
    slot = (key ^ key >> 29) * 0x2545F4914F6CDD1D >> 32 & mask
    while table[slot].key != key and table[slot].key != 0:
        slot = (slot + 1) & mask
    return slot


@kernel
def _moved(table: np.ndarray, larger: np.ndarray) -> np.ndarray:
    for slot in range(len(table)):
        if table[slot].key:
            larger[_slot_of(larger, table[slot].key)] = table[slot]
    return larger


@inner
def _rank(pool: np.ndarray, start: int, count: int, amount: complex) -> None:
    """Put an amount in its place among `count` others."""
    at = start + count
    while at > start and pool[at - 1].real < amount.real:
        pool[at] = pool[at - 1]
        at -= 1
    pool[at] = amount


@inner
def _add(
    table: np.ndarray,
    pool: np.ndarray,
    crowd: int,
    keys: np.ndarray,
    person: np.ndarray,
    amounts: np.ndarray,
    first: int,
    used: int,
    pooled: int,
) -> tuple[int, int, int]:
    """Goes on until the records end or room runs out, and says how far it came."""
    for i in range(first, len(keys)):
        if 2 * used >= len(table) or pooled + crowd > len(pool):
            return i, used, pooled
        entry = table[_slot_of(table, keys[i] + 1)]
        if entry.key == 0:
            entry.key, entry.person = keys[i] + 1, person[i]
            used += 1
        elif entry.person != person[i]:
            count, last = entry.count, entry.start + crowd - 1
            if count < crowd:
                if count & (count - 1) == 0:  # most keys have few people, so their room grows by doubling
                    for j in range(count):
                        pool[pooled + j] = pool[entry.start + j]
                    entry.start = pooled
                    pooled += min(max(2 * count, 1), crowd)
                _rank(pool, entry.start, count, entry.current)
                entry.count += 1
            elif pool[last].real < entry.current.real:
                entry.others += pool[last]
                _rank(pool, entry.start, crowd - 1, entry.current)
            else:
                entry.others += entry.current
            entry.person, entry.current = person[i], 0
        entry.current += amounts[i]
    return len(keys), used, pooled


@kernel
def _totals(table: np.ndarray, pool: np.ndarray, crowd: int) -> np.ndarray:
    sums, largest = np.zeros(len(table), np.complex128), np.empty(crowd + 1, np.complex64)
    for slot in range(len(table)):
        entry = table[slot]
        if entry.key and entry.count + 1 >= crowd:
            for j in range(entry.count):
                largest[j] = pool[entry.start + j]
            _rank(largest, 0, entry.count, entry.current)
            most, sums[slot] = largest[crowd - 1].real, entry.others
            for amount in largest[: entry.count + 1]:
                sums[slot] += amount * (most / amount.real if amount.real > most else 1.0)
    return sums
