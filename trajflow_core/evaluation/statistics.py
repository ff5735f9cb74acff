"""Summary statistics of a whole data set: points by cell, and each trip's length and duration."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import wasserstein_distance

from ..data.clock import Clock
from ..data.dataset import TripDataset
from ..data.trips import Trips
from ..runtime.parallel import in_slices
from .counting import Counts, SparseCounter
from .density import CELL_METRES, cell_counts, divergence, zones_of
from .resampling import length_km, resample

# Added before taking logs, for trips that go nowhere: a metre, and a millisecond.
LOG_OFFSETS = {"km": 1e-3, "minutes": 1e-3 / 60}
PERIOD_HOURS = 4


@dataclass(frozen=True)
class SummaryStatistics:
    cells: dict[str, Counts]  # points by cell, for each cell size
    trips: pd.DataFrame  # mode, km, minutes

    @staticmethod
    def of(dataset: TripDataset) -> "SummaryStatistics":
        counters, km = {name: SparseCounter() for name in CELL_METRES}, np.empty(len(dataset))
        for rows, batch in dataset.batches():
            parts, lengths = zip(*in_slices(_count, len(batch), batch), strict=True)
            km[rows] = np.concatenate(lengths)
            for part, (name, counter) in product(parts, counters.items()):
                counter.add(part[name])
        cells = {name: counter.total() for name, counter in counters.items()}
        return SummaryStatistics(
            cells, dataset.ends.table[["mode"]].assign(km=km, minutes=dataset.ends.duration / 60)
        )

    def density_divergences(self, real: "SummaryStatistics") -> dict[str, float]:
        return {name: divergence(real.cells[name], cells) for name, cells in self.cells.items()}

    def by_mode(self, real: "SummaryStatistics") -> pd.DataFrame:
        """For each real mode: the number of trips, their quantiles, and their distance from the real ones."""
        rows = {}
        for mode, truth in real.trips.groupby("mode"):
            own = self.trips[self.trips["mode"] == mode]
            rows[mode] = {
                "trips": len(own),
                **{f"{name}_p{p}": own[name].quantile(p / 100) for name in LOG_OFFSETS for p in (10, 50, 90)},
                "length": log_wasserstein(truth["km"], own["km"], LOG_OFFSETS["km"]),
                "duration": log_wasserstein(truth["minutes"], own["minutes"], LOG_OFFSETS["minutes"]),
            }
        return pd.DataFrame.from_dict(rows, orient="index")


def demand_of(ends: Trips, clock: Clock) -> dict[str, Counts]:
    """Trips by pair of zones, and by zone of origin with period of the day."""
    origin, destination = zones_of(ends)
    period = np.asarray(ends.local_departure(clock).hour // PERIOD_HOURS)
    return {"od_2km": _pair_counts(origin, destination), "place_hour": _pair_counts(origin, period)}


def _pair_counts(a: np.ndarray, b: np.ndarray) -> Counts:
    keys = pd.util.hash_pandas_object(pd.DataFrame({"a": a, "b": b}), index=False)
    return np.unique(keys.to_numpy(), return_counts=True)


def _count(start: int, stop: int, trips: Trips) -> tuple[dict[str, Counts], np.ndarray]:
    paths = resample(trips, start, stop)
    return cell_counts(paths), length_km(paths)


def log_wasserstein(a: np.ndarray | pd.Series, b: np.ndarray | pd.Series, offset: float) -> float:
    """Wasserstein distance between the logs: 0.1 is about 10% off."""
    return wasserstein_distance(np.log(a + offset), np.log(b + offset)) if len(b) else np.nan
