"""Where real and generated trips go, as far as that may be shown to anyone."""

import numpy as np
import pandas as pd

from ..evaluation import answers, rows_in
from ..evaluation.traffic import passages, traffic, width_for
from ..model.privacy import people_of, shared
from ..trips import Trips

FINEST = 200  # metres


def densities(real: Trips, generated: Trips, min_people: int | None) -> pd.DataFrame:
    """The percentage of `real` and of `generated` trips that pass through each cell.

    With `min_people`, only cells that so many real people use, and nobody's habit stands out in them.
    """
    metres = max(width_for(trips, FINEST) for trips in (real, generated))
    people = people_of(real) if min_people else np.zeros(len(real), np.int64)
    truth = _counts(real, metres, people, min_people or 1)
    if answers(generated, real):  # each has a real trip's ends, so it is that person's
        made = _counts(generated, metres, people[rows_in(real, generated)], min_people or 1)
    else:
        made = _counts(generated, metres, np.zeros(len(generated), np.int64), 1)
    if min_people:  # whatever made the trips, it may have known more places than may be shown
        made = made[made.index.isin(truth.index)]
    return traffic(metres, real=100 * truth / len(real), generated=100 * made / len(generated))


def _counts(trips: Trips, metres: int, people: np.ndarray, min_people: int) -> pd.Series:
    passed = passages(trips, metres)
    group, cells = pd.factorize(passed["cell"])
    allowed = shared(group, people[passed["trip"]], np.ones(len(passed)), min_people)
    counts = pd.Series(np.bincount(group, allowed), cells)
    return counts[counts > 0]
