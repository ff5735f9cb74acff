"""When each fix of a source was taken."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ...errors import Option, TrajFlowError
from .. import timezones
from ..options import ReadingOptions
from . import columns, durations, shapes, zone_columns
from .columns import NoFixesError
from .locating import Vertices
from .sample import Sample
from .table import Chunks, Table
from .time_columns import written_times
from .times import DAY, TimeReader, Times, are_clocks
from .values import NULL_WORDS, matches, text_of

PORTO_SECONDS = 15  # between the points of Porto's taxis


class FixTimer:
    """Reads the time of each chunk's fixes, and at the end checks that the source's times could be read."""

    def __init__(
        self,
        tables: Chunks,
        roles: dict[str, str],
        vertices: Vertices,
        sample: Sample,
        options: ReadingOptions,
    ) -> None:
        self._tables, self._roles, self._vertices = tables, roles, vertices
        self._sample, self._options = sample, options
        self._named_zone = cache(self._offset_of)
        self.whole_trips = False  # whether the lines are trips, timed from their starts
        self.assumes_interval = False  # between the points of such lines
        self._per_vertex = False
        found: Any = vertices(tables.first)
        if found is None or "piece" not in found:
            self._columns = [self._column(*written_times(tables, roles, options))]
        elif "time" in found:
            self._columns, self._per_vertex = [self._column("time", self._of_vertices)], True
        elif lists := [name for name in map(roles.get, ("times", "time")) if self._holds_lists(name)]:
            roles["times"] = str(lists[0])
            self._columns, self._per_vertex = [self._column(roles["times"], self._listed)], True
        else:
            self._columns, self.whole_trips = self._of_lines(), True

    def read(
        self, table: Table, row: Any, lat: np.ndarray, lon: np.ndarray, people: Any
    ) -> dict[str, np.ndarray]:
        """`time`, `zoneless` and perhaps flags. `row` and `people` are those of each fix."""
        start, *end = (column.read(table) for column in self._columns)
        seconds, zoneless = start if self._per_vertex else (part[row] for part in start)
        if self.assumes_interval:
            steps = np.arange(len(row)) - np.searchsorted(row, np.arange(len(table.rows)))[row]
            seconds = np.round(seconds + PORTO_SECONDS * steps, 6)
        elif self.whole_trips:
            if end:  # a clock that shows an earlier time at the end has passed midnight
                duration = end[0].seconds - start.seconds
                duration += DAY * ((duration < 0) & self._ends_are_clocks)
            else:
                duration = durations.seconds_of(table.rows[self._roles["duration"]], self._duration_unit)
            duration = np.where(duration >= 0, duration, np.nan)
            seconds = np.round(seconds + duration[row] * shapes.share_of_way(row, lat, lon), 6)

        return self._placed(Times(seconds, zoneless), table, row, people)

    def _placed(self, times: Times, table: Table, row: Any, people: Any) -> dict[str, np.ndarray]:
        """Times that state no zone take one from their column's name, a column of zones or the format."""
        if self._options.source_timezone or not times.zoneless.any():
            return {"time": times.seconds, "zoneless": times.zoneless}
        is_utc, flags = _named_utc(self._roles), {}
        if "zone" in self._roles and not is_utc:
            zones = table.rows[self._roles["zone"]].iloc[row]
            placed = zone_columns.in_utc(times, zones, people, self._sample.zones)
            # The column may only say where people are, beside times in UTC.
            times, flags["assumed_local"] = placed, times.zoneless & (placed.seconds != times.seconds)
        if table.assumed_zone == "UTC" and not is_utc:
            is_utc, flags["assumed_utc"] = True, times.zoneless
        elif table.assumed_zone and not is_utc:
            zones = pd.Series(table.assumed_zone, range(len(times.seconds)))
            times = zone_columns.in_utc(times, zones, people, self._sample.zones)
        return {"time": times.seconds, "zoneless": times.zoneless & (not is_utc)} | flags

    def check(self) -> None:
        for column in self._columns:
            column.check(needs_hours=not self._per_vertex and len(self._columns) == 1)

    def _of_lines(self) -> list["_TimeColumn"]:
        """The start of each line, and its end if a column has that."""
        roles, names = self._roles, {columns.plain(name) for name in self._tables.first.rows.columns}
        is_porto = roles.get("geometry") == "POLYLINE" or names >= {"polyline", "taxiid"}
        if not (roles.keys() & {"start", "time"} and (roles.keys() & {"end", "duration"} or is_porto)):
            raise NoFixesError(
                "The lines have no times.",
                Option("columns", {"times": "NAME"}, "for a list of each point's"),
                Option("columns", {"start": "NAME", "end": "NAME"}),
                Option("columns", {"start": "NAME", "duration": "NAME"}),
            )
        self.assumes_interval = not roles.keys() & {"end", "duration"}
        self._ends_are_clocks = "end" in roles and are_clocks(self._sample.rows[roles["end"]])
        self._duration_unit = durations.unit_of(self._sample, roles["duration"]) if "duration" in roles else 1
        ends = [roles.get("start") or roles["time"], *[roles.get("end")] * ("end" in roles)]
        return [
            self._column(*written_times(self._tables, roles | {"time": str(end)}, self._options))
            for end in ends
        ]

    def _offset_of(self, zone: str) -> float | None:
        """Of a zone that is written in letters after a time."""
        given = self._options.source_timezone
        local = [timezones.zone_named(given)] if given else self._sample.zones
        if not np.isnan(offset := timezones.abbreviation_offset(zone, local)):
            return offset
        if given or zone in map(str.upper, local[:1]):
            return None
        raise TrajFlowError(
            f"Cannot tell which time zone {zone[:40]} is.", Option("source_timezone", next(iter(local), None))
        )

    def _column(self, name: str, written: Callable[[Table], pd.Series]) -> "_TimeColumn":
        written = lru_cache(1)(written)
        reader = TimeReader(lambda: map(written, self._tables), self._options.date_order, self._named_zone)
        return _TimeColumn(name, written, reader)

    def _holds_lists(self, name: str | None) -> bool:
        if name is None or name == self._roles.get("times"):
            return name is not None
        column = self._sample.rows[name].iloc[:100]
        return shapes.are_lists(column) or bool(
            matches(text_of(column), r"\d{9},\s*\d{9}|:\d\d.*,.*:\d\d").any()
        )

    def _of_vertices(self, table: Table) -> pd.Series:
        vertices: Any = self._vertices(table)
        return vertices.get("time", pd.Series(np.nan, vertices.index))

    def _listed(self, table: Table) -> pd.Series:
        vertices: Any = self._vertices(table)
        name = self._roles["times"]
        values, sizes = shapes.flattened(table.rows[name])
        if not np.array_equal(sizes, np.bincount(vertices["row"], minlength=len(sizes))):
            raise TrajFlowError(f"Column {name} does not hold one time for each point of each line.")
        return values


class _TimeColumn:
    """Reads a column of times, and counts those that are written but cannot be read."""

    def __init__(self, name: str, written: Callable[[Table], pd.Series], reader: TimeReader) -> None:
        self._name, self._written, self._reader = name, written, reader
        self._known, self._unread, self._has_hours = 0, 0, False
        self._example = ""

    def read(self, table: Table) -> Times:
        column = self._written(table)
        times = self._reader(column)
        known = ~np.isnan(times.seconds)
        self._known += int(np.count_nonzero(known))
        self._has_hours = self._has_hours or bool((times.seconds[known] % DAY).any())
        if not known.all():
            text = text_of(column[~known])
            # Loggers write blanks, zeros and such years as 0001 for no time.
            unread = text.filter(~matches(text, rf"(?i)^([\W0]*|{NULL_WORDS}|-1|000[01]\D.*)$")).drop_null()
            self._unread += len(unread)
            self._example = self._example or (unread[0].as_py() if len(unread) else "")
        return times

    def check(self, needs_hours: bool) -> None:
        if self._unread > max(self._known / 10, 2 if self._known else 0):
            cures = [Option("columns", {"time": "NAME", "date": "NAME"}, "for other columns")]
            if are_clocks(pd.Series([self._example])):
                cures.insert(0, Option("source_date", None, "to give their day"))
            raise TrajFlowError(
                f"Cannot read {self._example[:60]!r} in column {self._name} as a date and time, nor "
                f"{self._unread - 1:,} more. Write them like 2023-02-06 08:30:00.",
                *cures,
            )
        if needs_hours and self._known > 1 and not self._has_hours:
            raise TrajFlowError(
                f"Column {self._name} holds dates with no time of day.", Option("columns", {"time": "NAME"})
            )


def _named_utc(roles: dict[str, str]) -> bool:
    """Whether the columns' names say that times are UTC. Movebank's are, by its definition."""
    names = " ".join(roles.get(role, "") for role in ("time", "date", "start"))
    movebank = columns.plain(roles.get("lon")) == "locationlong" and names.strip().lower() == "timestamp"
    return movebank or bool(re.search(r"(utc|gmt)(?! ?[-+]\d)", names, re.IGNORECASE))
