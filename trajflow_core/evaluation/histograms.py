"""Exact lengths, durations and departures of several sets of trips, in common bins."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..data.clock import Clock
from ..data.dataset import TripDataset

QUANTITIES = {"km": "Length, km", "minutes": "Duration, minutes", "hour": "Hour of departure"}
BINS_PER_DECADE = 6
ALL_MODES = "All modes"
MODES_SHOWN = 8


def histograms(datasets: Mapping[str, TripDataset]) -> pd.DataFrame:
    """The `percent` of a `set`'s trips by a `mode` whose `quantity` lies from `low` to `high`.

    The modes are ALL_MODES and the first set's commonest, and hours are by its clock.
    """
    first = next(iter(datasets.values())).ends
    common = first.table["mode"].value_counts().index[:MODES_SHOWN].sort_values()
    modes = [ALL_MODES, *common] if len(common) > 1 else [ALL_MODES]
    measured = {name: quantities_of(dataset, first.clock) for name, dataset in datasets.items()}
    parts = []
    for quantity in QUANTITIES:
        every = np.concatenate([table[quantity] for table in measured.values()])
        edges = np.arange(25) if quantity == "hour" else _log_edges(every)
        for mode in modes:
            for name, table in measured.items():
                values = table[quantity] if mode == ALL_MODES else table[quantity][table["mode"] == mode]
                counts = np.histogram(values.clip(edges[0], edges[-1]), edges)[0]
                bins = {"low": edges[:-1], "high": edges[1:], "percent": 100 * counts / max(len(values), 1)}
                parts.append(pd.DataFrame({"quantity": quantity, "mode": mode, "set": name, **bins}))
    return pd.concat(parts, ignore_index=True)


def quantities_of(dataset: TripDataset, clock: Clock) -> pd.DataFrame:
    """Each trip's mode and QUANTITIES."""
    hour, minutes = dataset.ends.local_departure(clock).hour, dataset.ends.duration / 60
    return dataset.ends.table[["mode"]].assign(km=dataset.length / 1000, minutes=minutes, hour=hour)


def _log_edges(values: np.ndarray) -> np.ndarray:
    """Even on a log scale, over all but the most extreme values, which the outer bins take in."""
    low, high = BINS_PER_DECADE * np.log10(np.quantile(values, [0.002, 0.998]).clip(0.01))
    return 10 ** (np.arange(np.floor(low), np.floor(high) + 2) / BINS_PER_DECADE)
