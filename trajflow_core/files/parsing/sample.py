"""The first fixes of a source, on which a reading of its columns can be tried before it is adopted."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...preprocess import mixing, outliers
from ...runtime.groups import groups_of
from .. import timezones
from .labelling import ids_of
from .locating import PositionReader, Vertices
from .positions import are_real
from .table import Chunks, Table, head

ROWS = 50_000
LINES = 200  # each has many fixes


def start_of(tables: Chunks, vertices_of: Vertices) -> Table:
    """The same rows however the source is split into chunks."""
    vertices = vertices_of(tables.first)
    count = LINES if vertices is not None and "piece" in vertices else ROWS
    rows, own = head((table.rows for table in tables), count), tables.first.vertices
    if len(rows) == len(tables.first.rows):
        return tables.first
    return replace(tables.first, rows=rows, vertices=None if own is None else own[own["row"] < count])


@dataclass(frozen=True)
class Tracks:
    """Fixes in order of group and time."""

    row: np.ndarray  # in the sample
    group: np.ndarray
    time: np.ndarray
    lat: np.ndarray
    lon: np.ndarray

    @cached_property
    def starts(self) -> np.ndarray:
        return np.diff(self.group, prepend=-1) != 0

    @cached_property
    def steps(self) -> np.ndarray:
        """Metres from the fix before; NaN at a group's start."""
        return outliers.steps_of(self.lat, self.lon, self.starts)

    @cached_property
    def intervals(self) -> np.ndarray:
        """Seconds since the fix before; NaN at a group's start."""
        return np.where(self.starts, np.nan, np.diff(self.time, prepend=0))

    @cached_property
    def implausible(self) -> int:
        """How many fixes suggest that a group is several travellers."""
        return len(mixing.implausible(self.time, self.lat, self.lon, self.steps))


@dataclass
class Sample:
    rows: pd.DataFrame  # one for each fix that has a position
    lat: np.ndarray
    lon: np.ndarray
    time: np.ndarray  # NaN until a column is chosen
    is_whole: bool  # whether the source has no more rows
    _codes: dict[str, np.ndarray] = field(default_factory=dict)  # of each column's ids, once asked for

    @staticmethod
    def of(table: Table, vertices: pd.DataFrame | None, positions: PositionReader) -> "Sample":
        lat, lon = positions.degrees(table.rows, vertices)
        real = np.flatnonzero(are_real(lat, lon))
        rows = table.rows.iloc[real if vertices is None else vertices["row"].to_numpy()[real]]
        return Sample(rows, lat[real], lon[real], np.full(len(real), np.nan), len(table.rows) < ROWS)

    @cached_property
    def zones(self) -> list[str]:
        """The time zones in which the fixes lie, the commonest first."""
        some = np.flatnonzero((np.abs(self.lat) <= 90) & (np.abs(self.lon) <= 180))[
            :: len(self.lat) // 50 + 1
        ]
        return timezones.zones_of_place(self.lat[some], self.lon[some])

    def groups(self, *names: str) -> np.ndarray:
        """A number for each fix, shared by those that have the same ids in these columns."""
        for name in set(names) - self._codes.keys():
            self._codes[name] = ids_of(self.rows[name], caseless=True).codes
        return groups_of(np.zeros(len(self.rows), np.int8), *(self._codes[name] for name in names))[0]

    def sequences(self, roles: dict[str, str]) -> np.ndarray:
        """The groups of fixes that may join in a trip, under these roles."""
        names = [roles[role] for role in ("household", "user_id", "trip_id") if role in roles]
        if (
            "id" in roles and self.groups(roles["id"]).max(initial=0) < len(self.rows) / 3
        ):  # or it counts rows
            names.append(roles["id"])
        return self.groups(*names)

    def tracks(self, groups: np.ndarray) -> Tracks:
        timed = np.flatnonzero(~np.isnan(self.time))
        row = timed[np.lexsort((self.time[timed], groups[timed]))]
        return Tracks(row, groups[row], self.time[row], self.lat[row], self.lon[row])


def median(values: np.ndarray) -> float:
    """Of those that are not NaN; NaN if there are none."""
    return float(np.median(known)) if len(known := values[~np.isnan(values)]) else np.nan
