"""Samples of sets of trips, with what is measured of each trip on its own."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..data.dataset import TripDataset
from .cell_volumes import cell_visits, cell_width
from .copies import closeness_ratios
from .density import zones_of
from .movement import FEATURES, movement_of
from .off_mode import off_mode
from .references import sample_rows
from .resampling import POINTS, length_km, resample

MAX_SAMPLED = 10_000  # trips of each set
MAX_SEARCHED = 1_500  # of those, whose closest training trips are sought
VOLUME_METRES = 200  # the cells' width, unless the trips are very long


@dataclass(frozen=True, eq=False)
class Sample:
    # trip_id, mode, km, minutes, the origin's and destination's zones, reverses, off_mode, closeness_ratio
    trips: pd.DataFrame
    paths: np.ndarray  # resampled
    features: np.ndarray  # see movement
    visits: pd.DataFrame  # see cell_visits
    metres: int  # of those cells


def samples_of(datasets: Mapping[str, TripDataset]) -> dict[str, Sample]:
    """Sets with the same ids give the same ones, in the same order."""
    chosen = {name: trips.take(sample_rows(trips.ends, MAX_SAMPLED)) for name, trips in datasets.items()}
    metres = max(cell_width(trips.length, VOLUME_METRES) for trips in chosen.values())
    return {name: _measured(trips, metres) for name, trips in chosen.items()}


def against_training(samples: Mapping[str, Sample], train: TripDataset) -> dict[str, Sample]:
    """With off_mode and closeness_ratio. The samples are taken together, to read the training trips less."""
    tables = pd.concat({name: sample.trips for name, sample in samples.items()})
    paths = np.concatenate([sample.paths for sample in samples.values()])
    searched = tables.index.get_level_values(1) < MAX_SEARCHED
    tables["off_mode"] = off_mode(paths, tables["mode"].to_numpy(), train)
    tables.loc[searched, "closeness_ratio"] = closeness_ratios(paths[searched], train)
    return {name: replace(sample, trips=tables.loc[[name]].droplevel(0)) for name, sample in samples.items()}


def _measured(dataset: TripDataset, metres: int) -> Sample:
    count, ends, visits = len(dataset), dataset.ends, []
    paths, features, reverses = np.empty((count, 3, POINTS)), np.empty((count, FEATURES)), np.empty(count)
    for rows, batch in dataset.batches():
        paths[rows], (features[rows], reverses[rows]) = resample(batch), movement_of(batch)
        own = cell_visits(batch, metres)
        visits.append(own.assign(trip=rows[own["trip"]]))
    origin, destination = zones_of(ends)
    trips = ends.table[["trip_id", "mode"]].assign(
        km=length_km(paths),
        minutes=ends.duration / 60,
        origin=origin,
        destination=destination,
        reverses=reverses,
        off_mode=np.nan,
        closeness_ratio=np.nan,
    )
    return Sample(trips, paths, features, pd.concat(visits), metres)
