"""What is measured on every trip of a set, however many: where they go, how far, and for how long."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import wasserstein_distance

from ..data.dataset import TripDataset
from ..data.trips import Trips
from ..files import read_dataset
from ..runtime.parallel import in_slices
from .density import CELL_METRES, cell_counts, divergence
from .paths import path_km, paths_of
from .tally import Counts, Tally

# Added before taking logs, for trips that go nowhere: a metre, and a millisecond.
FLOORS = {"km": 1e-3, "minutes": 1e-3 / 60}


@dataclass(frozen=True)
class Census:
    cells: dict[str, Counts]  # points by cell, for each cell size
    trips: pd.DataFrame  # mode, km, minutes

    @staticmethod
    def of(trips: Trips | TripDataset) -> "Census":
        dataset = read_dataset(trips)
        tallies, km = {name: Tally() for name in CELL_METRES}, np.empty(len(dataset))
        for rows, batch in dataset.batches():
            parts, lengths = zip(*in_slices(_count, len(batch), batch), strict=True)
            km[rows] = np.concatenate(lengths)
            for part, (name, tally) in product(parts, tallies.items()):
                tally.add(part[name])
        cells = {name: tally.total() for name, tally in tallies.items()}
        return Census(cells, dataset.ends.table[["mode"]].assign(km=km, minutes=dataset.ends.duration / 60))

    def density_gaps(self, real: "Census") -> dict[str, float]:
        return {name: divergence(real.cells[name], cells) for name, cells in self.cells.items()}

    def by_mode(self, real: "Census") -> pd.DataFrame:
        """For each real mode: its trips here, their spread, and their gaps from the real ones."""
        rows = {}
        for mode, truth in real.trips.groupby("mode"):
            own = self.trips[self.trips["mode"] == mode]
            rows[mode] = {
                "trips": len(own),
                **{f"{name}_p{p}": own[name].quantile(p / 100) for name in FLOORS for p in (10, 50, 90)},
                "length": log_gap(truth["km"], own["km"], FLOORS["km"]),
                "duration": log_gap(truth["minutes"], own["minutes"], FLOORS["minutes"]),
            }
        return pd.DataFrame.from_dict(rows, orient="index")


def _count(start: int, stop: int, trips: Trips) -> tuple[dict[str, Counts], np.ndarray]:
    paths = paths_of(trips, start, stop)
    return cell_counts(paths), path_km(paths)


def log_gap(a: pd.Series, b: pd.Series, floor: float) -> float:
    """Wasserstein distance between the logs: 0.1 is about 10% off."""
    return wasserstein_distance(np.log(a + floor), np.log(b + floor)) if len(b) else np.nan
