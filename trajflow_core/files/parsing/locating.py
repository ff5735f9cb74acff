"""Where each fix of a source lies."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pandas as pd

from ...errors import Option, TrajFlowError
from ..options import ReadingOptions
from . import columns, positions, routes, shapes
from .even_sample import EvenSample
from .table import Chunks, Table, head
from .values import angles, matches, numbers, text_of

Vertices = Callable[[Table], pd.DataFrame | None]  # none where each row is a fix


def vertex_reader(tables: Chunks, roles: dict[str, str]) -> Vertices:
    """Takes a chunk's shapes apart. A line anywhere in the source means that its points are passed over."""
    if "lat" in roles and shapes.are_lists(head(tables.column(roles["lat"]), 100)):
        return lru_cache(1)(lambda table: _zipped(table.rows[roles["lat"]], table.rows[roles["lon"]]))
    if "geometry" not in roles:
        return lambda table: None if "lat" in roles else table.vertices
    name = roles["geometry"]
    if read := routes.reader_for(head(tables.column(name), 100)):
        return lru_cache(1)(lambda table: read(table.rows[name]))
    found = lru_cache(1)(lambda table: shapes.vertices_of(table.rows[name]))
    has_lines, timed = np.any([shapes.has_lines_and_times(found(table)) for table in tables], axis=0)
    return lru_cache(1)(lambda table: shapes.lines_or_points(found(table), has_lines, timed))


def _zipped(lat: pd.Series, lon: pd.Series) -> pd.DataFrame:
    """Vertices from a list of latitudes and a list of longitudes in each row."""
    (y, sizes), (x, others) = shapes.flattened(lat), shapes.flattened(lon)
    if not np.array_equal(sizes, others):
        raise TrajFlowError(f"The lists in {lat.name} and {lon.name} are not equally long.")
    row = np.repeat(np.arange(len(lat)), sizes)
    return pd.DataFrame({"row": row, "piece": row, "x": x, "y": y})


class PositionReader:
    """Reads each chunk's latitudes and longitudes, and at the end checks that they are degrees."""

    def __init__(
        self, sample: Table, vertices: pd.DataFrame | None, roles: dict[str, str], options: ReadingOptions
    ) -> None:
        """`sample` is the start of the source, and `vertices` are its own."""
        self._roles, self._seen = roles, (EvenSample(), EvenSample())
        self._axes = "xy" if options.columns.get("lat") == "geometry.x" else "yx"
        self.names = lat, lon = (
            roles.get("lat", f"geometry.{self._axes[0]}"),
            roles.get("lon", f"geometry.{self._axes[1]}"),
        )
        self.confirmed = "lat" in options.columns or sample.metadata is not None  # as to which is which
        self._guessed = sample.headerless and "lat" in roles and not {"lat", "lon"} & options.columns.keys()
        self._beyond_90 = 0  # longitudes that cannot be latitudes, less those that can
        self._crs = options.crs or (None if "lat" in roles else sample.crs)
        is_xy = columns.plain(lon) in ("x", "easting")
        self.may_be_metres = is_xy and not self._crs
        if self._crs and not self.confirmed and columns.plain(lon) == "x" and positions.x_is_north(self._crs):
            raise TrajFlowError(
                "In this coordinate system surveyors call the northing X, and GIS programs call it Y.",
                Option("columns", {"lat": lon, "lon": lat}, f"if {lon} is the northing"),
                Option("columns", {"lat": lat, "lon": lon}, f"if {lat} is"),
            )
        self.scale = 1.0  # of degrees that are kept as whole numbers
        if "lat" in roles and not self._crs and not is_xy:
            self.scale = positions.scale_of(*self.degrees(sample.rows, vertices), columns.plain(lat))

    def degrees(self, rows: pd.DataFrame, vertices: pd.DataFrame | None) -> tuple[np.ndarray, np.ndarray]:
        if vertices is None:
            y, x = (angles(rows[name]) for name in self.names)
            for values, role in ((y, "north_south"), (x, "east_west")):
                if role in self._roles:
                    negative = matches(text_of(rows[self._roles[role]]), r"(?i)^\s*[SW]")
                    values[negative] = -np.abs(values[negative])
        else:
            y, x = (numbers(vertices[axis]) for axis in self._axes)
        if self._crs:
            return positions.from_crs(x, y, self._crs)
        return (y, x) if self.scale == 1 else (y / self.scale, x / self.scale)

    def read(self, rows: pd.DataFrame, vertices: pd.DataFrame | None) -> tuple[np.ndarray, np.ndarray]:
        y, x = self.degrees(rows, vertices)
        real = positions.are_real(y, x)
        for seen, values in zip(self._seen, (y, x), strict=True):
            seen.add(pd.Series(values, copy=False), real)
        x[(x > 180) & (x <= 360)] -= 360
        if self._guessed:
            self._beyond_90 += 2 * int((np.abs(x) >= 90).sum()) - len(x)
        return y, x

    def check(self) -> None:
        y, x = (seen.values.to_numpy(np.float64) for seen in self._seen)
        positions.check_degrees(y, x, self.names, self.confirmed)
        if self._guessed and self._beyond_90 <= 0:
            lat, lon = self.names
            raise TrajFlowError(
                f"There is no header to say which of columns {lat} and {lon} is the latitude.",
                Option("columns", {"lat": lat, "lon": lon}),
                Option("columns", {"lat": lon, "lon": lat}),
            )
