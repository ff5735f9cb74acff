"""Where real and generated trips go, as far as that may be shown to anyone."""

import numpy as np
import pandas as pd

from ...data.dataset import TripDataset
from ...data.trips import Trips
from ...files import read_dataset
from ...privacy.people import people_of
from ...privacy.rule import shared
from .. import answers, rows_in
from ..traffic import passages, traffic, width_for

FINEST = 200  # metres


def densities(
    real: Trips | TripDataset, generated: Trips | TripDataset, min_people: int | None
) -> pd.DataFrame:
    """The percentage of `real` and of `generated` trips that pass through each cell.

    With `min_people`, only cells that so many real people use, and nobody's habit stands out in them.
    """
    real, generated = read_dataset(real), read_dataset(generated)
    metres = max(width_for(trips, FINEST) for trips in (real, generated))
    people = people_of(real) if min_people else np.zeros(len(real), np.int64)
    truth = _counts(real, metres, people, min_people or 1)
    if answers(generated.ends, real.ends):  # each has a real trip's ends, so it is that person's
        made = _counts(generated, metres, people[rows_in(real.ends, generated.ends)], min_people or 1)
    else:
        made = _counts(generated, metres, np.zeros(len(generated), np.int64), 1)
    if min_people:  # whatever made the trips, it may have known more places than may be shown
        made = made[made.index.isin(truth.index)]
    return traffic(metres, real=100 * truth / len(real), generated=100 * made / len(generated))


def _counts(dataset: TripDataset, metres: int, people: np.ndarray, min_people: int) -> pd.Series:
    passed = pd.concat(
        (part := passages(batch, metres)).assign(person=people[rows[part["trip"]]])
        for rows, batch in dataset.batches()
    )
    group, cells = pd.factorize(passed["cell"])
    allowed = shared(group, passed["person"].to_numpy(), np.ones(len(passed)), min_people)
    counts = pd.Series(np.bincount(group, allowed), cells)
    return counts[counts > 0]
