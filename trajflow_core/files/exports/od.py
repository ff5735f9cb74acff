"""Trips counted by origin, destination, mode and period of the day."""

import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import TrajFlowError
from ...trips import Trips
from .text import csv_cells, csv_lines


def write_od(
    trips: Trips, path: Path, zone_at: Callable[[np.ndarray, np.ndarray], pd.Series], period: float
) -> None:
    departure = trips.departure
    slot = (departure.hour * 3600 + departure.minute * 60 + departure.second) // round(period * 3600)
    ends = pd.DataFrame(
        {
            "origin_zone": zone_at(trips.lat[trips.first], trips.lon[trips.first]),
            "destination_zone": zone_at(trips.lat[trips.last], trips.lon[trips.last]),
            "mode": trips.table["mode"].array,
            "from_hour": np.round(slot * period, 6),
            "to_hour": np.round(np.minimum((slot + 1) * period, 24), 6),
        }
    )
    counts = ends.groupby(list(ends.columns)).size().reset_index(name="count")
    if not len(counts):
        raise TrajFlowError(
            "No trip has both ends inside the zones. JIS mesh codes cover East Asia only; "
            "give --zones that cover the trips."
        )
    if outside := len(trips) - counts["count"].sum():
        logging.getLogger(__name__).warning(
            f"{outside:,} of {len(trips):,} trips have an end outside the zones and are not in the OD table."
        )
    lines = csv_lines(*(csv_cells(counts[name]) for name in counts.columns)).to_pylist()
    path.write_text("\n".join([",".join(counts.columns), *lines, ""]), encoding="utf-8", newline="")
