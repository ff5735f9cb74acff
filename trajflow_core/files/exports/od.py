"""Trips counted by origin, destination, mode and period of the day."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ...data.trips import Trips
from ...errors import Advice, Option, TrajFlowError
from ..batches import peek
from .marks import mark_columns
from .text import csv_cells, csv_lines

ZoneAt = Callable[[np.ndarray, np.ndarray], pd.Series]


def write_od(
    batches: Iterator[Trips], path: Path, metadata: str, zone_at: ZoneAt, period: float
) -> list[Advice]:
    first, batches = peek(batches)
    ends = pd.concat(_ends(batch, zone_at, period) for batch in batches)
    counts = ends.groupby(list(ends.columns)).size().reset_index(name="count")
    wider = Option("zones", None, "with polygons that cover the trips")
    if not len(counts):
        raise TrajFlowError(
            "No trip has both ends inside the zones. JIS mesh codes cover East Asia only.", wider
        )
    counts = counts.assign(**mark_columns(first.notes))
    lines = csv_lines(*(csv_cells(counts[name]) for name in counts.columns)).to_pylist()
    path.write_text("\n".join([",".join(counts.columns), *lines, ""]), encoding="utf-8", newline="")
    outside = len(ends) - counts["count"].sum()
    left_out = (
        f"{outside:,} of {len(ends):,} trips have an end outside the zones and are not in the OD table."
    )
    return [Advice(left_out, (wider,))] if outside else []


def _ends(trips: Trips, zone_at: ZoneAt, period: float) -> pd.DataFrame:
    departure = trips.local_departure()
    slot = (departure.hour * 3600 + departure.minute * 60 + departure.second) // round(period * 3600)
    return pd.DataFrame(
        {
            "origin_zone": zone_at(trips.lat[trips.first], trips.lon[trips.first]),
            "destination_zone": zone_at(trips.lat[trips.last], trips.lon[trips.last]),
            "mode": trips.table["mode"].array,
            "from_hour": np.round(slot * period, 6),
            "to_hour": np.round(np.minimum((slot + 1) * period, 24), 6),
        }
    )
