"""The cells of the real and generated density maps, without those that few people use."""

import numpy as np
import pandas as pd

from ..data.dataset import TripDataset
from ..privacy.people import people_of
from ..privacy.rule import shared
from .cell_volumes import cell_table, cell_visits, cell_width
from .pairing import are_paired, rows_by_id

FINEST = 200  # metres


def density_map(real: TripDataset, generated: TripDataset, min_people: int | None) -> pd.DataFrame:
    """The percentage of `real` and of `generated` trips that pass through each cell.

    With `min_people`, only cells that so many real people use, and nobody's habit stands out in them.
    """
    metres = max(cell_width(dataset.length, FINEST) for dataset in (real, generated))
    people = people_of(real) if min_people else np.zeros(len(real), np.int64)
    truth = _counts(real, metres, people, min_people or 1)
    if are_paired(generated.ends, real.ends):  # each has a real trip's ends, so it is that person's
        made = _counts(generated, metres, people[rows_by_id(real.ends, generated.ends)], min_people or 1)
    else:
        made = _counts(generated, metres, np.zeros(len(generated), np.int64), 1)
    if min_people:  # whatever made the trips, it may have known more places than may be shown
        made = made[made.index.isin(truth.index)]
    return cell_table(metres, real=100 * truth / len(real), generated=100 * made / len(generated))


def _counts(dataset: TripDataset, metres: int, people: np.ndarray, min_people: int) -> pd.Series:
    passed = pd.concat(
        (part := cell_visits(batch, metres)).assign(person=people[rows[part["trip"]]])
        for rows, batch in dataset.batches()
    )
    group, cells = pd.factorize(passed["cell"])
    allowed = shared(group, passed["person"].to_numpy(), np.ones(len(passed)), min_people)
    counts = pd.Series(np.bincount(group, allowed), cells)
    return counts[counts > 0]
