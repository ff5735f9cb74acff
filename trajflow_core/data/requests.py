"""What to generate: journeys, and how many trips of each. The model draws whatever a row leaves out."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..errors import Advice, TrajFlowError
from ..runtime.ragged import offsets_of
from .trips import Trips

if TYPE_CHECKING:
    from shapely import Geometry

MAX_TRIPS = 20_000_000
YEARS = range(1901, 2198)  # of departures: within those that files of trips are read in
COLUMNS: dict[str, Any] = {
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
    "date": "datetime64[s]",  # in place of `depart`: a local day,
    "from_hour": "float64",  # and a span of hours after its midnight
    "to_hour": "float64",
    "duration": "float64",  # seconds
}
TIME = ["depart", "from_hour", "to_hour"]
# The columns that say the same thing as each of these, in another form.
ALTERNATIVES = {"depart": [*TIME, "date"], "date": [*TIME, "date"], "from_hour": TIME, "to_hour": TIME}


@dataclass(frozen=True, eq=False)
class Requests:
    """Trips to generate. Make them with `of` or `like`, or read them with `read_requests`.

    >>> model.generate(Requests.like(unseen_trips))
    """

    rows: pd.DataFrame  # has all of COLUMNS; a missing value leaves the choice to the model
    zones: Mapping[str, "Geometry"] = field(default_factory=dict)  # polygons in longitude, latitude
    real: bool = False  # taken from real trips, so that the answers are for evaluation only
    counts: np.ndarray | int = 1  # trips for each row
    advice: tuple[Advice, ...] = ()  # about the file that they were read from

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
        """Requests from arrays of one length, or single values. The model draws whatever is left out.

        Args:
            zones: polygons in longitude and latitude, by name.
            real: whether the requests are taken from real trips, which marks the answers as not for sharing.
            origin_lat, origin_lon, destination_lat, destination_lon: degrees.
            origin_zone, destination_zone: in place of a point, a name in `zones`.
            mode: one of the model's modes.
            depart: seconds since 1970 UTC.
            date: in place of `depart`, a local day such as "2024-04-06".
            from_hour, to_hour: in place of `depart`, a span of hours after that day's midnight, up to 48.
                They are equal for an exact time. 22 to 2 is the same as 22 to 26.
            duration: seconds, met exactly.
            trip_id: text, different for each trip.

        Example:
            >>> Requests.of(mode=["BUS", "CAR"], from_hour=7, to_hour=9).repeat(100)
        """
        for name in columns.keys() - COLUMNS.keys():
            known = difflib.get_close_matches(name, COLUMNS, 1) or COLUMNS
            raise TrajFlowError(f"Requests have no column {name!r}. They have {', '.join(known)}.")
        lengths = {len(values) for values in columns.values() if np.ndim(values)}
        if len(lengths) > 1:
            raise TrajFlowError(f"The columns of requests must be of one length, not {sorted(lengths)}.")
        index = pd.RangeIndex(max(lengths, default=1))
        rows = pd.DataFrame({name: _column(name, columns.get(name), index) for name in COLUMNS})
        _check_times(rows)
        return Requests(rows, zones or {}, real)

    @staticmethod
    def like(trips: Trips) -> "Requests":
        """Each trip's id, ends, mode and departure, and nothing else of it."""
        if not isinstance(trips, Trips):
            raise TrajFlowError(f"This needs trips, not a {type(trips).__name__}. Make them with read_trips.")
        trips.checked()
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
        rows, filling = self.rows.copy(), Requests.of(**values).rows
        for name in values:
            given = self.rows[ALTERNATIVES.get(name, [name])].notna().any(axis=1)
            rows.loc[~given, name] = filling[name][0]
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


def check_dates(dates: pd.DatetimeIndex) -> None:
    if len(wrong := dates[(dates.year < YEARS[0]) | (dates.year > YEARS[-1])]):
        raise TrajFlowError(f"Dates must be in the years {YEARS[0]} to {YEARS[-1]}, not {wrong[0].year}.")


def _column(name: str, values: Any, index: pd.RangeIndex) -> pd.Series:
    if values is None:
        return pd.Series(index=index, dtype=COLUMNS[name])
    try:
        column = pd.Series(values).set_axis(index) if np.ndim(values) else pd.Series(values, index)
        if name == "date":
            column = pd.to_datetime(column, format="ISO8601").dt.tz_localize(None).dt.normalize()
        return column.astype(COLUMNS[name])
    except (TypeError, ValueError):
        expected = {"date": "dates like 2024-04-06", "depart": "seconds since 1970"}.get(name, "numbers")
        raise TrajFlowError(f"The column {name} must hold {expected}.") from None


def _check_times(rows: pd.DataFrame) -> None:
    check_dates(pd.DatetimeIndex(rows["date"]))
    earliest, latest = (pd.Timestamp(year, 1, 1).timestamp() for year in (YEARS.start, YEARS.stop))
    if not rows["depart"].dropna().between(earliest, latest).all():
        raise TrajFlowError(
            f"Departures must be in the years {YEARS[0]} to {YEARS[-1]}, as seconds since 1970."
        )
    start, end = rows["from_hour"].fillna(0), rows["to_hour"].fillna(24)
    if not (start.between(0, 48) & end.between(0, 48) & (end + 24 >= start)).all():
        raise TrajFlowError("A span of hours must run forwards, within 0 to 48.")
