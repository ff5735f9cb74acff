"""Trips counted by origin, destination, mode and period of the day, as a CSV table or as OMX matrices."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.trips import Trips
from ...errors import Advice, Option, TrajFlowError
from ..batches import peek
from ..demand import mesh, omx, squares
from ..demand.zones import Zones, names_at
from ..metadata import KEY
from .marks import mark_columns
from .text import csv_table

ENDS = ["origin_zone", "destination_zone"]


class Binning(NamedTuple):
    zones: Zones | None  # or else a grid
    mesh_level: int
    period: float  # hours


def write_od(batches: Iterator[Trips], path: Path, metadata: str, binning: Binning) -> list[Advice]:
    first, batches = peek(batches)
    counts, advice = _counts(batches, binning)
    path.write_bytes(csv_table(counts.assign(**mark_columns(first.notes))))
    return advice


def write_omx(batches: Iterator[Trips], path: Path, metadata: str, binning: Binning) -> list[Advice]:
    """A matrix for each mode and period that has trips. Each says which in its attributes."""
    import openmatrix

    counts, advice = _counts(batches, binning)
    zones = pd.Index([*binning.zones] if binning.zones else np.unique(counts[ENDS]))
    if len(zones) > omx.MAX_ZONES:
        raise TrajFlowError(
            f"These trips have {len(zones):,} zones, and an OMX file takes {omx.MAX_ZONES:,}.",
            Option("mesh_level", None, "with a lower level"),
            Option("zones", None, "with fewer polygons"),
        )
    # In memory, as HDF5 does not recover from a full disk.
    with openmatrix.open_file(content := BytesIO(), "w", shape=(len(zones),) * 2) as file:
        file.attrs[KEY] = metadata
        for (mode, start, end), rows in counts.groupby(omx.ATTRIBUTES):
            matrix = np.zeros((len(zones),) * 2, np.float32)
            matrix[tuple(zones.get_indexer(pd.Index(rows[side])) for side in ENDS)] = rows["count"]
            name = f"{mode}_{start:g}-{end:g}".replace("/", "%2F")  # a slash would make a folder
            file.create_matrix(
                name, obj=matrix, attrs=dict(zip(omx.ATTRIBUTES, (mode, start, end), strict=True))
            )
        # Most programs expect numbers.
        are_numbers = zones.str.fullmatch("0|[1-9][0-9]{0,17}").all()
        file.create_mapping(
            "zone", zones.to_numpy(np.int64) if are_numbers else np.char.encode(zones.tolist(), "utf-8")
        )
    path.write_bytes(content.getbuffer())
    return advice


def _counts(batches: Iterator[Trips], binning: Binning) -> tuple[pd.DataFrame, list[Advice]]:
    trips = Trips.concat([batch.ends for batch in batches])
    departure, period, zone = trips.local_departure(), binning.period, _zone_of_each_fix(trips, binning).array
    slot = (departure.hour * 3600 + departure.minute * 60 + departure.second) // round(period * 3600)
    ends = pd.DataFrame(
        {
            ENDS[0]: zone[trips.first],
            ENDS[1]: zone[trips.last],
            "mode": trips.table["mode"].array,
            "from_hour": np.round(slot * period, 6),
            "to_hour": np.round(np.minimum((slot + 1) * period, 24), 6),
        }
    )
    counts = ends.groupby(list(ends.columns)).size().reset_index(name="count")
    wider = Option("zones", None, "with polygons that cover the trips")
    if not len(counts):
        raise TrajFlowError("No trip has both ends inside the zones.", wider)
    outside = len(ends) - counts["count"].sum()
    left_out = (
        f"{outside:,} of {len(ends):,} trips have an end outside the zones and are not in the OD table."
    )
    return counts, [Advice(left_out, (wider,))] if outside else []


def _zone_of_each_fix(trips: Trips, binning: Binning) -> pd.Series:
    if binning.zones:
        return names_at(binning.zones, trips.lat, trips.lon)
    codes = mesh.codes_at(trips.lat, trips.lon, binning.mesh_level)
    return squares.names_at(trips.lat, trips.lon, mesh.METRES[binning.mesh_level]) if codes.hasnans else codes
