"""One source's table as fixes.

Fixes are a table of `lat`, `lon`, `time`, `zoneless` (see `Times`), `kind` and `part`, and any of
`trip_id`, `user_id`, `mode` and `on_atlas`. Fixes of different parts never join in one trip.
"""

import re
from enum import IntEnum

import numpy as np
import pandas as pd

from ...errors import TrajFlowError
from ..settings import Settings
from ..summary import Summary
from . import columns, positions, shapes
from .columns import NoFixesError
from .table import Table
from .times import DAY, Times, parse_times, with_dates
from .values import angles, labels, matches, numbers, text_of

LABELS = ("trip_id", "user_id", "mode")
POLYLINE_SECONDS = 15  # between the points of Porto's taxis


class Kind(IntEnum):
    LOG = 0  # trips are yet to be found
    MARKED = 1  # the source says where trips start and end
    FINISHED = 2  # written by this product


def fixes_of(table: Table, settings: Settings, summary: Summary) -> pd.DataFrame:
    rows = table.rows
    roles = _roles(table, settings)
    vertices = table.vertices
    if vertices is None and "geometry" in roles:
        vertices = shapes.vertices_of(rows[roles["geometry"]])
    row = slice(None) if vertices is None else vertices["row"].to_numpy()
    is_lines = vertices is not None and "piece" in vertices

    lat, lon = _positions(table, vertices, roles, settings)
    if vertices is not None and is_lines:
        times, evenly_timed = _times_along_lines(rows, vertices, roles, lat, lon, settings)
    else:
        times, evenly_timed = Times(*(part[row] for part in _times(rows, roles, settings))), False
    if table.headerless and not {"lat", "lon"} & settings.columns.keys() and not (np.abs(lon) > 90).any():
        raise TrajFlowError(
            "There is no header to say which of columns {lat} and {lon} is the latitude. "
            "Give --column lat={lat} --column lon={lon}, or the reverse.".format(**roles)
        )
    fixes = pd.DataFrame({"lat": lat, "lon": lon, "time": times.seconds}, copy=False)
    fixes["zoneless"] = times.zoneless & (bool(settings.source_timezone) or not _named_utc(roles))

    if evenly_timed and "id" in roles:
        roles.setdefault("trip_id", roles.pop("id"))
    for role in LABELS:
        if role in roles and len((names := labels(rows[roles[role]], keywords=role == "mode")).categories):
            fixes[role] = names[row]
    if "on_atlas" in roles:
        fixes["on_atlas"] = numbers(rows[roles["on_atlas"]])[row]
    is_marked = evenly_timed or "trip_id" in fixes
    fixes["kind"] = np.int8(Kind.FINISHED if table.metadata and is_marked else Kind(is_marked))
    if vertices is not None and is_lines:
        fixes["part"] = row if is_marked else vertices["piece"].to_numpy()
    else:
        fixes["part"] = np.int32(0) if is_marked or "user_id" in fixes else _parts_by_id(rows, roles, row)

    if vertices is not None:
        table.skipped["no position"] += len(rows) - np.count_nonzero(np.diff(row, prepend=-1))  # type: ignore[arg-type]
    summary.skipped.update(table.skipped)
    if table.vertices is None:
        summary.remark(f"Columns: {', '.join(f'{role}={name}' for role, name in roles.items())}.")
    if "state" in roles:
        fixes["staying"] = np.asarray(labels(rows[roles["state"]], keywords=True) == "STAY")[row]
    if "trip_id" in fixes and not is_lines:
        fixes["unmarked"] = fixes["trip_id"].isna()
    return fixes


def _roles(table: Table, settings: Settings) -> dict[str, str]:
    names = list(table.rows.columns)
    has_shapes = table.vertices is not None or table.crs is not None
    chosen = {role: name for role, name in settings.columns.items() if not _is_axis(name)}
    roles = columns.find(names, columns.FIX_ROLES, chosen)
    if table.headerless:
        roles = columns.guess(table.rows, roles)
    if (has_shapes and not {"lat", "lon"} & chosen.keys()) or "geometry" in chosen:
        roles = {role: name for role, name in roles.items() if role not in ("lat", "lon")}
    if {"lat", "lon"} <= roles.keys():
        roles.pop("geometry", None)
        table.vertices = table.crs = None
    elif table.vertices is None and "geometry" not in roles:
        raise NoFixesError(f"Found no latitude and longitude. {_how_to_name(table, 'lat', 'lon')}")
    return roles


def _is_axis(name: object) -> bool:
    return name in ("geometry.x", "geometry.y")


def _how_to_name(table: Table, *roles: str) -> str:
    if table.headerless:
        options = " ".join(f"--column {role}=NUMBER" for role in roles)
        first = columns.listed([f"{name}: {value}" for name, value in table.rows.iloc[0].items()])
        return f"The file has no header: give {options}, counting from 1 ({first})."
    options = " ".join(f"--column {role}=NAME" for role in roles)
    return f"Give {options}. The columns are: {columns.listed(list(table.rows.columns))}."


def _positions(
    table: Table, vertices: pd.DataFrame | None, roles: dict[str, str], settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    if vertices is None:
        names = roles["lat"], roles["lon"]
        y, x = (angles(table.rows[name]) for name in names)
        for values, role in ((y, "north_south"), (x, "east_west")):
            if role in roles:
                negative = matches(text_of(table.rows[roles[role]]), r"(?i)^\s*[SW]")
                values[negative] = -np.abs(values[negative])
    else:
        axes = "xy" if settings.columns.get("lat") == "geometry.x" else "yx"
        names = f"geometry.{axes[0]}", f"geometry.{axes[1]}"
        y, x = (numbers(vertices[axis]) for axis in axes)
    confirmed = "lat" in settings.columns or table.metadata is not None
    if crs := settings.crs or table.crs:
        if not confirmed and columns.plain(names[1]) == "x" and positions.x_is_north(crs):
            raise TrajFlowError(
                "In this coordinate system surveyors call the northing X, and GIS programs call it Y. "
                "Say which is the northing: --column lat={1} --column lon={0}, or the reverse.".format(*names)
            )
        y, x = positions.from_crs(x, y, crs)
    positions.check_degrees(y, x, names, confirmed)
    x[(x > 180) & (x <= 360)] -= 360
    return y, x


def _times(rows: pd.DataFrame, roles: dict[str, str], settings: Settings) -> Times:
    name = roles.get("time") or roles.get("date")
    if name is None:
        raise TrajFlowError(
            f"Found no times. Give --column time=NAME. The columns are: {columns.listed(list(rows.columns))}."
        )
    dated = "date" in roles and name != roles["date"]
    times = _readable(with_dates(rows[name], rows[roles["date"]]) if dated else rows[name], name, settings)
    known = times.seconds[~np.isnan(times.seconds)]
    if len(known) > 1 and not (known[:100] % DAY).any() and not (known % DAY).any():
        raise TrajFlowError(f"Column {name} holds dates with no time of day. Give --column time=NAME.")
    return times


def _readable(column: pd.Series, name: str, settings: Settings) -> Times:
    times = parse_times(column, settings.date_order)
    if np.isnan(times.seconds).all() and len(written := column[matches(text_of(column), r"\S")]):
        raise TrajFlowError(
            f"Cannot read {str(written.iloc[0])[:60]!r} in column {name} as a date and time. Write it like "
            "2023-02-06 08:30:00, or name other columns with --column time=NAME and --column date=NAME."
        )
    return times


def _times_along_lines(
    rows: pd.DataFrame,
    vertices: pd.DataFrame,
    roles: dict[str, str],
    lat: np.ndarray,
    lon: np.ndarray,
    settings: Settings,
) -> tuple[Times, bool]:
    """Each vertex's time, and whether it had to be worked out from the line's start."""
    row = vertices["row"].to_numpy()
    if "time" in vertices:
        return _readable(vertices["time"], "time", settings), False
    if "times" in roles:
        values, sizes = shapes.flattened(rows[roles["times"]])
        if not np.array_equal(sizes, np.bincount(row, minlength=len(rows))):
            raise TrajFlowError(
                f"Column {roles['times']} does not hold one time for each point of each line."
            )
        return _readable(values, roles["times"], settings), False
    if {"start", "end"} <= roles.keys():
        start, end = (_readable(rows[roles[role]], roles[role], settings) for role in ("start", "end"))
        duration = np.where(end.seconds >= start.seconds, end.seconds - start.seconds, np.nan)
        elapsed = duration[row] * shapes.share_of_way(row, lat, lon)
    elif columns.plain(roles.get("geometry")) == "polyline":
        start = _times(rows, roles, settings)
        elapsed = POLYLINE_SECONDS * (np.arange(len(row)) - np.searchsorted(row, np.arange(len(rows)))[row])
    else:
        raise NoFixesError(
            "The lines have no times. They need one for each point, or --column start=NAME --column end=NAME."
        )
    return Times(np.round(start.seconds[row] + elapsed, 6), start.zoneless[row]), True


def _named_utc(roles: dict[str, str]) -> bool:
    """Whether the columns' names say that times are UTC. Movebank's are, by its definition."""
    names = " ".join(roles.get(role, "") for role in ("time", "date", "start"))
    movebank = columns.plain(roles.get("lon")) == "locationlong" and names.strip().lower() == "timestamp"
    return movebank or bool(re.search(r"(utc|gmt)(?! ?[-+]\d)", names, re.IGNORECASE))


def _parts_by_id(rows: pd.DataFrame, roles: dict[str, str], row: np.ndarray | slice) -> np.ndarray | int:
    """A bare `id` that repeats may mark people or trips. It keeps logs apart, and vouches for no person."""
    if "id" not in roles:
        return 0
    ids = labels(rows[roles["id"]])
    return ids.codes[row].astype(np.int32) + 1 if len(ids.categories) <= len(rows) / 3 else 0
