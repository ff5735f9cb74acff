"""Trips in memory, real and generated alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa

from ..errors import TrajFlowError
from ..geo import earth
from ..runtime.ragged import items_of, offsets_of, row_of
from .clock import Clock, local_times

if TYPE_CHECKING:
    import geopandas

UNKNOWN_MODE = "UNKNOWN"
REASSURANCES = ("simulated", "generated", "protected")  # notes that say that trips hold no one


@dataclass(frozen=True, eq=False, repr=False)
class Trips:
    """Flat arrays of fixes, and a table with one row per trip.

    Trip i holds fixes `offsets[i]:offsets[i + 1]`: at least two, with strictly rising times.
    The table has `trip_id` (unique text) and `mode` (upper-case text). Real trips may add
    `user_id` (text), and generated ones `on_atlas`.

    Example:
        >>> trips = read_trips("logs/")
        >>> trips.take(trips.length > 1000).to_geopandas()
    """

    table: pd.DataFrame
    offsets: np.ndarray
    time: np.ndarray  # seconds since 1970 UTC, float64
    lat: np.ndarray
    lon: np.ndarray
    timezone: str  # in which times are written, and unless `hours_by_origin`, hours and days are local
    notes: dict[str, str] = field(default_factory=dict)  # kept as a file's metadata
    # Of trips generated on a network: for each, every `link` that it took, the `seconds` from departure at
    # which it entered, `until` when it stayed, and the `metres` that it went. `Model.links_of` names them.
    links: pa.ListArray | None = None
    hours_by_origin: bool = False  # each trip's hour and day are those of the zone in which it starts

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        return f"<Trips: {len(self):,} trips, {len(self.time):,} fixes, {self.timezone}>"

    def checked(self) -> "Trips":
        """These trips, if they keep the rules above. Whatever takes trips from a caller checks them once."""
        sizes, table = np.diff(self.offsets), self.table
        _require({"trip_id", "mode"} <= set(table.columns), "a table with the columns trip_id and mode")
        _require(
            len(sizes) == len(table)
            and self.offsets[0] == 0
            and self.offsets[-1] == len(self.time) == len(self.lat) == len(self.lon),
            "one offset more than trips, from 0 to the number of times, latitudes and longitudes",
        )
        _require((sizes >= 2).all(), "two fixes or more each")
        _require(not table["trip_id"].hasnans and not table["mode"].hasnans, "an id and a mode each")
        on_earth = (np.abs(self.lat) <= 90).all() and (np.abs(self.lon) <= 180).all()
        _require(on_earth, "latitudes within ±90 and longitudes within ±180")
        rising = np.delete(np.diff(self.time), self.last[:-1]) > 0
        _require(rising.all() and np.isfinite(self.time).all(), "times that rise within each")
        return self

    @property
    def are_simulated(self) -> bool:
        """Wholly: not even their ends are a real person's."""
        return "simulated" in self.notes and not self.notes.keys() & {"evaluation_only", "not_for_sharing"}

    @property
    def first(self) -> np.ndarray:
        """Index of each trip's first fix."""
        return self.offsets[:-1]

    @property
    def last(self) -> np.ndarray:
        """Index of each trip's last fix."""
        return self.offsets[1:] - 1

    @property
    def departure(self) -> pd.DatetimeIndex:
        """The time of each trip's first fix, in `timezone`."""
        return local_times(self.time[self.first], self.timezone)

    @property
    def clock(self) -> Clock:
        return Clock(self.timezone, self.hours_by_origin)

    def local_departure(self, clock: Clock | None = None) -> pd.DatetimeIndex:
        """Each trip's local time of departure, with no zone: by its own clock, unless another is given."""
        return (clock or self.clock).local(self.time[self.first], self.lat[self.first], self.lon[self.first])

    @property
    def duration(self) -> np.ndarray:
        """Seconds."""
        return self.time[self.last] - self.time[self.first]

    @property
    def steps(self) -> np.ndarray:
        """Metres from the fix before; zero at a trip's first fix."""
        steps = np.zeros(len(self.time))
        steps[1:] = earth.distance(self.lat[:-1], self.lon[:-1], self.lat[1:], self.lon[1:])
        steps[self.first] = 0
        return steps

    @cached_property
    def length(self) -> np.ndarray:
        """Metres along each trip."""
        return np.add.reduceat(self.steps, self.first)

    @property
    def ends(self) -> "Trips":
        """The same trips with only their first and last fixes."""
        tips, offsets = np.c_[self.first, self.last].ravel(), 2 * np.arange(len(self) + 1)
        return replace(
            self, offsets=offsets, time=self.time[tips], lat=self.lat[tips], lon=self.lon[tips], links=None
        )

    def take(self, index: np.ndarray | slice | Sequence[int]) -> "Trips":
        """The trips chosen by positions, a mask or a slice."""
        rows = np.arange(len(self))[index]
        fixes, offsets = items_of(self.offsets, rows)
        table = self.table.iloc[rows].reset_index(drop=True)
        return replace(
            self,
            table=table,
            offsets=offsets,
            time=self.time[fixes],
            lat=self.lat[fixes],
            lon=self.lon[fixes],
            links=None if self.links is None else self.links.take(rows),
        )

    @staticmethod
    def concat(parts: Sequence["Trips"]) -> "Trips":
        """Join sets of trips whose ids differ, in the first one's time zone."""
        links = [part.links for part in parts]
        return replace(
            parts[0],
            table=pd.concat([part.table for part in parts], ignore_index=True),
            offsets=offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            time=np.concatenate([part.time for part in parts]),
            lat=np.concatenate([part.lat for part in parts]),
            lon=np.concatenate([part.lon for part in parts]),
            links=pa.concat_arrays(links) if all(one is not None for one in links) else None,
            notes=merged_notes([part.notes for part in parts]),
            hours_by_origin=any(part.hours_by_origin for part in parts),
        )

    def to_pandas(self) -> pd.DataFrame:
        """One row per fix."""
        fixes = self.table.take(row_of(self.offsets)).reset_index(drop=True)
        return fixes.assign(time=local_times(self.time, self.timezone), lat=self.lat, lon=self.lon)

    def to_geopandas(self) -> "geopandas.GeoDataFrame":
        """One row and one line per trip."""
        import geopandas
        import shapely

        table = self.table.assign(
            started_at=self.departure,
            finished_at=local_times(self.time[self.last], self.timezone),
            length_km=self.length / 1000,
        )
        lines = shapely.linestrings(self.lon, self.lat, indices=row_of(self.offsets))
        return geopandas.GeoDataFrame(table, geometry=lines, crs="EPSG:4326")


def merged_notes(parts: Sequence[dict[str, str]]) -> dict[str, str]:
    """Every warning of any part, and a reassurance only if all have it."""
    notes = {name: note for part in reversed(parts) for name, note in part.items()}
    return {
        name: note
        for name, note in notes.items()
        if name not in REASSURANCES or all(name in part for part in parts)
    }


def _require(holds: bool | np.bool_, rule: str) -> None:
    if not holds:
        raise TrajFlowError(f"Trips need {rule}. Give a data frame of fixes instead, to have it cleaned.")
