"""Building an atlas. Steps are partitioned by area on disk, and each part of the map is summed alone."""

from collections.abc import Iterable

import numpy as np

from ...geo import grid
from ...privacy.crowds import CrowdSums
from ...runtime.parallel import mapped
from ...runtime.spill import Spill, as_records, as_table
from .atlas import ANY_MODE, BYTE_VALUES, HEADINGS, LEVELS, Atlas, to_bytes
from .visits import STEP, parts_reached, visits_of

STEPS_PER_PART, MOST_PARTS = 100_000, 256
STEPS_AT_ONCE = 20_000


def build_atlas(
    batches: Iterable[np.ndarray], fixes: int, mode: np.ndarray, person: np.ndarray, min_people: int
) -> Atlas:
    """From batches of the steps between so many fixes, person by person. `mode` and `person` are by trip."""
    spill, parts = Spill(), min(fixes // STEPS_PER_PART + 1, MOST_PARTS)

    sizes = np.zeros(parts)
    latest = 0
    for steps in batches:
        # Out of order, one person would count as several.
        if (np.diff(person[steps["trip"]], prepend=latest) < 0).any():
            raise ValueError("The steps must come person by person.")
        latest = person[steps["trip"][-1]]
        rows, part = parts_reached(steps, parts)
        spill.scatter(part, as_table(steps).take(rows))
        sizes += np.bincount(part, minlength=parts)

    for_pool, for_mode, for_heading = crowds(len(np.unique(person)), min_people)
    own, pooled = grid.key_of(0, 0, mode + 1), grid.key_of(0, 0, ANY_MODE + 0 * mode)
    layers = [(own, for_mode), (pooled, for_pool)] if mode.any() else [(own, for_pool)]

    def sum_part(spill: Spill, part: int) -> list[tuple[np.ndarray, ...]]:
        sums = [(CrowdSums(crowd), CrowdSums(for_heading)) for _, crowd in layers]
        for rows in spill.parts(part):
            steps = as_records(rows, STEP)
            for start in range(0, len(steps), STEPS_AT_ONCE):
                some = steps[start : start + STEPS_AT_ONCE]
                trip, keys, heading, amounts = visits_of(some, np.arange(LEVELS), part, parts)
                visitor = person[trip]
                for (layer, _), (cells, headings) in zip(layers, sums, strict=True):
                    cell = keys | layer[trip]
                    cells.add(cell, visitor, amounts)
                    headings.add(cell * HEADINGS + heading, visitor, amounts)
        return [_cells(*pair) for pair in sums]

    # Parts of like size run side by side, so that no core waits for a busy one.
    found = [layer for part in mapped(sum_part, np.argsort(-sizes).tolist(), spill) for layer in part]
    keys, passes, speed = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.argsort(keys)
    return Atlas(keys[order], BYTE_VALUES[passes[order]], BYTE_VALUES[speed[order]])


def crowds(people: int, min_people: int) -> tuple[int, int, int]:
    """How many people must share a cell, a cell in one mode, and a heading there.

    A trip crosses hundreds of cells, and each that it tips into the atlas is evidence that it took
    part. So the atlas asks for more than `min_people`, the more so where there are people to spare.
    """
    if min_people == 1:
        return 1, 1, 1
    crowd = int(np.clip(people // 20, min_people + (people >= 4 * min_people), 3 * min_people))
    return crowd, min(2 * crowd, 4 * min_people), 3 * crowd


def _cells(cells: CrowdSums, headings: CrowdSums) -> tuple[np.ndarray, ...]:
    """Key, passes by heading and speed of the cells that enough people visited, the last two as bytes."""
    (keys, amounts), (lanes, headed) = cells.totals(), headings.totals()
    passes = np.zeros((len(keys), HEADINGS))
    passes[np.searchsorted(keys, lanes // HEADINGS), lanes % HEADINGS] = headed.real
    # Passes in a heading that too few people took count for all headings alike.
    passes += np.maximum((amounts.real - passes.sum(axis=1)) / HEADINGS, BYTE_VALUES[1])[:, None]
    return keys, to_bytes(passes), to_bytes(passes.sum(axis=1) * grid.squares(keys)[1] / amounts.imag)
