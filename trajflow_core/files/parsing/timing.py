"""When each fix of a source was taken."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ...errors import TrajFlowError
from ..settings import Settings
from . import columns, shapes
from .columns import NoFixesError
from .locating import Vertices
from .table import Chunks, Table
from .times import DAY, TimeReader, Times, date_joiner
from .values import matches, text_of

POLYLINE_SECONDS = 15  # between the points of Porto's taxis


class Timer:
    """Reads each chunk's times, and at the end says whether the source had any."""

    def __init__(self, tables: Chunks, roles: dict[str, str], vertices: Vertices, settings: Settings) -> None:
        self._tables, self._roles, self._vertices, self._settings = tables, roles, vertices, settings
        assumed_utc = tables.first.assumed_zone == "UTC" or _named_utc(roles)
        self._zoneless = bool(settings.source_timezone) or not assumed_utc
        self.whole_trips = False  # whether the lines are trips, timed only from their starts
        self._per_vertex = False
        found: Any = vertices(tables.first)
        if found is None or "piece" not in found:
            self._columns = [self._of_rows()]
        elif "time" in found:
            self._columns, self._per_vertex = [self._column("time", self._of_vertices)], True
        elif "times" in roles:
            self._columns, self._per_vertex = [self._column(roles["times"], self._listed)], True
        elif {"start", "end"} <= roles.keys():
            self._columns, self.whole_trips = [self._named(roles["start"]), self._named(roles["end"])], True
        elif columns.plain(roles.get("geometry")) == "polyline":
            self._columns, self.whole_trips = [self._of_rows()], True
        else:
            raise NoFixesError(
                "The lines have no times. They need one for each point, "
                "or --column start=NAME --column end=NAME."
            )

    def read(self, table: Table, row: Any, lat: np.ndarray, lon: np.ndarray) -> Times:
        """`row` picks each fix's row."""
        start, *end = (column.read(table) for column in self._columns)
        seconds, zoneless = start if self._per_vertex else (part[row] for part in start)
        if end:
            duration = np.where(end[0].seconds >= start.seconds, end[0].seconds - start.seconds, np.nan)
            seconds = np.round(seconds + duration[row] * shapes.share_of_way(row, lat, lon), 6)
        elif self.whole_trips:
            steps = np.arange(len(row)) - np.searchsorted(row, np.arange(len(table.rows)))[row]
            seconds = np.round(seconds + POLYLINE_SECONDS * steps, 6)
        return Times(seconds, zoneless & self._zoneless)

    def check(self) -> None:
        for column in self._columns:
            column.check(needs_hours=not self._per_vertex and len(self._columns) == 1)

    def _column(self, name: str, written: Callable[[Table], pd.Series]) -> "_Column":
        return _Column(name, lru_cache(1)(written), self._tables, self._settings.date_order)

    def _named(self, name: str) -> "_Column":
        return self._column(name, lambda table: table.rows[name])

    def _of_rows(self) -> "_Column":
        date = self._roles.get("date")
        name = self._roles.get("time") or date
        if name is None:
            names = columns.listed(list(self._tables.first.rows.columns))
            raise TrajFlowError(f"Found no times. Give --column time=NAME. The columns are: {names}.")
        if date is None or date == name:
            return self._named(name)
        join = date_joiner(lambda: self._tables.column(name))
        return self._column(name, lambda table: join(table.rows[name], table.rows[date]))

    def _of_vertices(self, table: Table) -> pd.Series:
        vertices: Any = self._vertices(table)
        return vertices["time"]

    def _listed(self, table: Table) -> pd.Series:
        vertices: Any = self._vertices(table)
        name = self._roles["times"]
        values, sizes = shapes.flattened(table.rows[name])
        if not np.array_equal(sizes, np.bincount(vertices["row"], minlength=len(sizes))):
            raise TrajFlowError(f"Column {name} does not hold one time for each point of each line.")
        return values


class _Column:
    def __init__(
        self, name: str, written: Callable[[Table], pd.Series], tables: Chunks, date_order: str | None
    ) -> None:
        self._name, self._written = name, written
        self._parse = TimeReader(lambda: map(written, tables), date_order)
        self._known, self._has_hours = 0, False
        self._example: str | None = None

    def read(self, table: Table) -> Times:
        column = self._written(table)
        times = self._parse(column)
        known = ~np.isnan(times.seconds)
        self._known += int(np.count_nonzero(known))
        self._has_hours = self._has_hours or bool((times.seconds[known] % DAY).any())
        if not self._known and not self._example and len(filled := column[matches(text_of(column), r"\S")]):
            self._example = str(filled.iloc[0])
        return times

    def check(self, needs_hours: bool) -> None:
        if self._example and not self._known:
            raise TrajFlowError(
                f"Cannot read {self._example[:60]!r} in column {self._name} as a date and time. Write it "
                "like 2023-02-06 08:30:00, or name other columns with --column time=NAME "
                "and --column date=NAME."
            )
        if needs_hours and self._known > 1 and not self._has_hours:
            raise TrajFlowError(
                f"Column {self._name} holds dates with no time of day. Give --column time=NAME."
            )


def _named_utc(roles: dict[str, str]) -> bool:
    """Whether the columns' names say that times are UTC. Movebank's are, by its definition."""
    names = " ".join(roles.get(role, "") for role in ("time", "date", "start"))
    movebank = columns.plain(roles.get("lon")) == "locationlong" and names.strip().lower() == "timestamp"
    return movebank or bool(re.search(r"(utc|gmt)(?! ?[-+]\d)", names, re.IGNORECASE))
