"""Building an atlas. Steps are partitioned by area on disk, and each part of the map is summed alone."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ...geo import grid
from ...runtime.parallel import mapped
from ...runtime.spill import Spill, as_records, as_table
from .atlas import BYTE_VALUES, HEADINGS, LEVELS, Atlas, to_bytes
from .visits import STEP, parts_reached, visits_of

STEPS_PER_PART, MOST_PARTS = 100_000, 256
STEPS_AT_ONCE = 50_000


def build_atlas(batches: Iterable[np.ndarray], fixes: int, mode: np.ndarray) -> Atlas:
    """From batches of the steps between so many fixes. `mode` is by trip."""
    spill, parts = Spill(), min(fixes // STEPS_PER_PART + 1, MOST_PARTS)
    sizes = np.zeros(parts)
    for steps in batches:
        rows, part = parts_reached(steps, parts)
        spill.scatter(part, as_table(steps).take(rows))
        sizes += np.bincount(part, minlength=parts)
    layer = grid.key_of(0, 0, mode + 1)

    def sum_part(spill: Spill, part: int) -> tuple[np.ndarray, ...]:
        sums = []
        for rows in spill.parts(part):
            steps = as_records(rows, STEP)
            for start in range(0, len(steps), STEPS_AT_ONCE):
                trip, keys, heading, amounts = visits_of(
                    steps[start : start + STEPS_AT_ONCE], np.arange(LEVELS), part, parts
                )
                sums.append(_summed((keys | layer[trip]) * HEADINGS + heading, amounts))
        keyed, amounts = map(np.concatenate, zip(*sums, strict=True))
        if mode.any():  # the layer of all modes together
            pooled = keyed % (grid.key_of(0, 0, 1) * HEADINGS)
            keyed, amounts = np.r_[keyed, pooled], np.tile(amounts, 2)
        return _cells(*_summed(keyed, amounts))

    # Parts of like size run side by side, so that no core waits for a busy one.
    largest_first = np.argsort(-sizes)[: np.count_nonzero(sizes)].tolist()
    keys, passes, speed = map(np.concatenate, zip(*mapped(sum_part, largest_first, spill), strict=True))
    order = np.argsort(keys)
    return Atlas(keys[order], BYTE_VALUES[passes[order]], BYTE_VALUES[speed[order]])


def _summed(keys: np.ndarray, amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    group, distinct = pd.factorize(keys)
    return distinct, np.bincount(group, amounts.real) + 1j * np.bincount(group, amounts.imag)


def _cells(keyed: np.ndarray, amounts: np.ndarray) -> tuple[np.ndarray, ...]:
    """Key, passes by heading and speed of each cell, the last two as bytes."""
    cell, keys = pd.factorize(keyed // HEADINGS)
    passes = np.full((len(keys), HEADINGS), BYTE_VALUES[1])
    passes[cell, keyed % HEADINGS] += amounts.real
    speed = passes.sum(axis=1) * grid.squares(keys)[1] / np.bincount(cell, amounts.imag)
    return keys, to_bytes(passes), to_bytes(speed)
