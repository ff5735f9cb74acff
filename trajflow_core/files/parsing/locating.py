"""Where each fix of a source lies."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pandas as pd

from ...errors import TrajFlowError
from ..settings import Settings
from . import columns, positions, shapes
from .spread import Spread
from .table import Chunks, Table, head
from .values import angles, matches, numbers, text_of

Vertices = Callable[[Table], pd.DataFrame | None]  # none where each row is a fix


def vertex_reader(tables: Chunks, roles: dict[str, str]) -> Vertices:
    """Takes a chunk's shapes apart. A line anywhere in the source means that its points are passed over."""
    if "geometry" not in roles:
        return lambda table: None if "lat" in roles else table.vertices
    name = roles["geometry"]
    if shapes.are_lists(head(tables.column(name), 100)):
        return lru_cache(1)(lambda table: shapes.listed_vertices(table.rows[name]))
    found = lru_cache(1)(lambda table: shapes.vertices_of(table.rows[name]))
    has_lines, timed = np.any([shapes.sorts_among(found(table)) for table in tables], axis=0)
    return lru_cache(1)(lambda table: shapes.of_one_sort(found(table), has_lines, timed))


class Locator:
    """Reads each chunk's latitudes and longitudes, and at the end says whether they can be such."""

    def __init__(self, first: Table, roles: dict[str, str], settings: Settings) -> None:
        self._roles, self._seen = roles, (Spread(), Spread())
        self._axes = "xy" if settings.columns.get("lat") == "geometry.x" else "yx"
        self._names = (
            roles.get("lat", f"geometry.{self._axes[0]}"),
            roles.get("lon", f"geometry.{self._axes[1]}"),
        )
        self._confirmed = "lat" in settings.columns or first.metadata is not None
        self._guessed = first.headerless and "lat" in roles and not {"lat", "lon"} & settings.columns.keys()
        self._far_from_greenwich = 0  # less the others
        self._crs = settings.crs or (None if "lat" in roles else first.crs)
        in_doubt = self._crs and not self._confirmed and columns.plain(self._names[1]) == "x"
        if in_doubt and positions.x_is_north(self._crs):
            raise TrajFlowError(
                "In this coordinate system surveyors call the northing X, and GIS programs call it Y. Say "
                "which is the northing: --column lat={1} --column lon={0}, or the reverse.".format(
                    *self._names
                )
            )

    def read(self, rows: pd.DataFrame, vertices: pd.DataFrame | None) -> tuple[np.ndarray, np.ndarray]:
        if vertices is None:
            y, x = (angles(rows[name]) for name in self._names)
            for values, role in ((y, "north_south"), (x, "east_west")):
                if role in self._roles:
                    negative = matches(text_of(rows[self._roles[role]]), r"(?i)^\s*[SW]")
                    values[negative] = -np.abs(values[negative])
        else:
            y, x = (numbers(vertices[axis]) for axis in self._axes)
        if self._crs:
            y, x = positions.from_crs(x, y, self._crs)
        real = positions.are_real(y, x)
        for seen, values in zip(self._seen, (y, x), strict=True):
            seen.add(pd.Series(values, copy=False), real)
        x[(x > 180) & (x <= 360)] -= 360
        if self._guessed:
            self._far_from_greenwich += 2 * int((np.abs(x) >= 90).sum()) - len(x)
        return y, x

    def check(self) -> None:
        lat, lon = (seen.values.to_numpy(np.float64) for seen in self._seen)
        positions.check_degrees(lat, lon, self._names, self._confirmed)
        if self._guessed and self._far_from_greenwich <= 0:
            raise TrajFlowError(
                "There is no header to say which of columns {0} and {1} is the latitude. "
                "Give --column lat={0} --column lon={1}, or the reverse.".format(*self._names)
            )
