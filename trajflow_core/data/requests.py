"""What to generate: journeys, and how many trips of each. The model draws whatever a row leaves out."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..errors import TrajFlowError
from ..runtime.ragged import offsets_of
from .trips import Trips

if TYPE_CHECKING:
    from shapely import Geometry

MAX_TRIPS = 20_000_000
COLUMNS = {
    "trip_id": "str",
    "row": "Int64",  # where the request stands in its file, for messages
    "origin_lat": "float64",
    "origin_lon": "float64",
    "origin_zone": "str",  # in place of a point: a key of `zones`
    "destination_lat": "float64",
    "destination_lon": "float64",
    "destination_zone": "str",
    "mode": "str",
    "depart": "float64",  # seconds since 1970 UTC
    "from_hour": "float64",  # in place of `depart`: a span of the local clock, within 0 to 24;
    "to_hour": "float64",  # equal for an exact time of day, and to_hour the lower across midnight
    "duration": "float64",  # seconds
}
DEPARTURE = ("depart", "from_hour", "to_hour")


@dataclass(frozen=True, eq=False)
class Requests:
    rows: pd.DataFrame  # has all of COLUMNS; a missing value leaves the choice to the model
    zones: Mapping[str, "Geometry"] = field(default_factory=dict)  # polygons in longitude, latitude
    real: bool = False  # taken from real trips, so that the answers are for evaluation only
    counts: np.ndarray | int = 1  # trips for each row

    def __len__(self) -> int:
        """The number of trips."""
        return int(self.offsets[-1])

    @cached_property
    def offsets(self) -> np.ndarray:
        """Where each row's trips start, and where the last one's end."""
        return offsets_of(np.broadcast_to(self.counts, len(self.rows)))

    @property
    def table(self) -> pd.DataFrame:
        """A row for every trip."""
        return self.take(slice(None)).rows

    def take(self, trips: np.ndarray | slice) -> "Requests":
        """The trips at some positions, a row each."""
        positions = np.arange(*trips.indices(len(self))) if isinstance(trips, slice) else trips
        rows = self.rows.take(np.searchsorted(self.offsets, positions, "right") - 1)
        return replace(self, rows=rows.reset_index(drop=True), counts=1)

    @staticmethod
    def of(zones: Mapping[str, "Geometry"] | None = None, real: bool = False, **columns: Any) -> "Requests":
        """Requests from some of COLUMNS, as arrays of one length or single values."""
        table = pd.DataFrame(columns).reset_index(drop=True)
        return Requests(table.reindex(columns=list(COLUMNS)).astype(COLUMNS), zones or {}, real)

    @staticmethod
    def like(trips: Trips) -> "Requests":
        """Each trip's id, ends, mode and departure, and nothing else of it."""
        return Requests.of(
            real=True,
            trip_id=trips.table["trip_id"].array,
            origin_lat=trips.lat[trips.first],
            origin_lon=trips.lon[trips.first],
            destination_lat=trips.lat[trips.last],
            destination_lon=trips.lon[trips.last],
            mode=trips.table["mode"].array,
            depart=trips.time[trips.first],
        )

    def filled(self, **values: Any) -> "Requests":
        """With these values wherever a request has none. A departure in either form counts as one."""
        rows = self.rows.copy()
        for name, value in values.items():
            given = self.rows[list(DEPARTURE if name in DEPARTURE else [name])].notna().any(axis=1)
            rows.loc[~given, name] = value
        return replace(self, rows=rows)

    def repeat(self, times: int | np.ndarray) -> "Requests":
        """Each request several times over; the copies are given new ids."""
        each, offsets = np.asarray(times, float), self.offsets
        if not (np.isfinite(each) & (each >= 0) & (each == np.floor(each))).all():
            raise TrajFlowError(f"Ask for 1 to {MAX_TRIPS:,} whole trips at a time, not {times}.")
        if each.ndim:
            counts = np.add.reduceat(np.broadcast_to(each, len(self)), offsets[:-1])
        else:
            counts = each * np.diff(offsets)
        if not 1 <= counts.sum() <= MAX_TRIPS:
            raise TrajFlowError(f"Ask for 1 to {MAX_TRIPS:,} trips at a time, not {counts.sum():,.0f}.")
        rows = self.rows[counts > 0].reset_index(drop=True).assign(trip_id=pd.Series(dtype="str"))
        return replace(self, rows=rows, counts=counts[counts > 0].astype(np.int64))
