"""Tables whose rows are places: closures, counts, and the ends of travel times."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyproj
import shapely

from ...data.hours import Hours
from ...errors import Option, TrajFlowError
from ..parsing.columns import find
from ..parsing.shapes import geometries
from ..parsing.values import angles, numbers
from ..sources.unpacking import blaming, unpacked
from . import clocks, zones
from .request_table import RequestTable

Sites = str | Path | pd.DataFrame

MAX_ROWS = 100_000
ROLES = {
    "geometry": "geometry wkt geom thegeom shape",
    "lat": "lat latitude y 緯度",
    "lon": "lon lng long longitude x 経度",
    "link": "link",
    "modes": "modes mode",
    "period": "hours period time",
    "from_hour": "fromhour starthour hour",
    "to_hour": "tohour endhour",
}


@contextmanager
def site_table(source: Sites, roles: Mapping[str, str], encoding: str | None) -> Iterator[RequestTable]:
    """A table, a layer of shapes or a data frame. An error in the block names the file."""
    roles = {**ROLES, **roles}
    with nullcontext() if isinstance(source, pd.DataFrame) else blaming(source):
        if isinstance(source, pd.DataFrame):
            frame: Any = source
            rows = frame.to_crs(4326) if isinstance(getattr(frame, "crs", None), pyproj.CRS) else frame
            table = _numbered(pd.DataFrame(rows).rename(columns=str), roles)
        else:
            table = _read(Path(source).expanduser(), roles, encoding)
        if not 0 < len(table.rows) <= MAX_ROWS:
            raise TrajFlowError(f"Give from 1 to {MAX_ROWS:,} rows, not {len(table.rows):,}.")
        yield table


def read_places(source: Sites | Mapping[str, Any], encoding: str | None = None) -> zones.Zones:
    """Polygons and points by name. In a mapping, a point may be a latitude and a longitude."""
    if isinstance(source, Mapping):
        shapes = [
            one if isinstance(one, shapely.Geometry) else shapely.Point(one[::-1]) for one in source.values()
        ]
        source = pd.DataFrame({"zone": [*map(str, source)], "geometry": shapes})
    with site_table(source, {}, encoding) as table:
        found = shapes_in(table)
        table.refuse(~np.isin(shapely.get_dimensions(found), (0, 2)), "give a polygon, or lat and lon.")
        return zones.by_name(found, table.rows.drop(columns=list(table.used)))


def shapes_in(table: RequestTable) -> np.ndarray:
    """Each row's geometry, or else its point, or None."""
    shapes = np.full(len(table.rows), None)
    if "geometry" in table:
        shapes = geometries(cells := table["geometry"])
        table.refuse((cells.notna() & (cells != "")).to_numpy() & pd.isna(shapes), "the geometry is not WKT.")
        outside = (np.abs(shapely.bounds(shapes)) > [360, 90, 360, 90]).any(axis=1)
        table.refuse(outside, "the geometry is not in longitude and latitude, and declares no other system.")
        shapes = np.where(shapely.is_empty(shapes), np.array(None), shapely.make_valid(shapes))
    if (missing := pd.isna(shapes)).any():
        lat = table.values("lat", -90, 90, "a latitude in degrees", angles)
        lon = table.values("lon", -180, 180, "a longitude in degrees", angles)
        table.refuse(np.isnan(lat) != np.isnan(lon), "a point needs both a latitude and a longitude.")
        shapes = np.where(missing & ~np.isnan(lat), shapely.points(lon, lat), shapes)
    return shapes


def ids_in(table: RequestTable, role: str, known: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """The network's links or ways, or NaN. Beside a shape an id may be another map's, and is passed over."""
    if role not in table:
        return np.full(len(shapes), np.nan)
    is_known = np.isin(ids := numbers(table[role]), known)
    table.check(role, is_known | pd.notna(shapes), "one of this network's")
    return np.where(is_known, ids, np.nan)


def modes_in(table: RequestTable) -> list[frozenset[str]]:
    """Each row's modes, which commas, semicolons or bars divide. None means all."""
    cells = table.labels("modes").fillna("").str.normalize("NFKC").str.upper().str.split(r"\s*[,;|]\s*")
    return [frozenset(cell) - {"", "ALL"} for cell in cells]


def hours_in(table: RequestTable) -> list[Hours]:
    """Each row's; the whole day if it gives none."""
    spans = table.period().to_numpy()
    table.refuse(spans[:, 0] == spans[:, 1], "the hours end as they start.")
    return [Hours() if np.isnan(start) else Hours(start, end) for start, end in spans.tolist()]


def parse_hours(hours: str | tuple[float, float] | None) -> Hours:
    """From text like 7-9 or 22:00-02:00, or two numbers; None is the whole day."""
    if hours is None:
        return Hours()
    text = "-".join(map(str, hours)) if isinstance(hours, tuple | list) else hours
    start, end = (float(side[0]) for side in clocks.spans(pd.Series([text])))
    if not 0 < abs(end - start) <= 24:
        raise TrajFlowError(f"{hours!r} is no span of hours.", Option("hours", "7-9", "for example"))
    return Hours(start, end)


def _read(path: Path, roles: Mapping[str, str], encoding: str | None) -> RequestTable:
    with unpacked(path) as files:
        layers = [file.path for file in files if file.path.suffix.lower() in zones.ENDINGS]
        if len(layers) == 1:
            return _numbered(zones.read_shapes(layers[0], encoding), roles)
    return RequestTable.read(path, roles, encoding, None, least_columns=1)


def _numbered(rows: pd.DataFrame, roles: Mapping[str, str]) -> RequestTable:
    rows = rows.set_axis(pd.RangeIndex(1, len(rows) + 1))
    mixed = [name for name in rows.columns if rows[name].dtype == object and name != "geometry"]
    return RequestTable(rows.astype(dict.fromkeys(mixed, "str")), find(list(rows.columns), roles))
