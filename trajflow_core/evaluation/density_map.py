"""The exact density of real and generated trips, for their owner's eyes. `noisy` has one for sharing."""

import pandas as pd

from ..data.dataset import TripDataset
from .cell_volumes import cell_table, cell_width, trips_per_cell

FINEST = 200  # metres


def density_map(real: TripDataset, generated: TripDataset) -> pd.DataFrame:
    """The percentage of `real` and of `generated` trips that pass through each cell."""
    metres = max(cell_width(dataset.length, FINEST) for dataset in (real, generated))
    return cell_table(metres, real=_percent(real, metres), generated=_percent(generated, metres))


def _percent(dataset: TripDataset, metres: int) -> pd.Series:
    counts = pd.concat(trips_per_cell(batch, metres) for _, batch in dataset.batches())
    return 100 * counts.groupby(level=0).sum() / len(dataset)
