"""One source's table as fixes.

Fixes are a table of `lat`, `lon`, `time`, `zoneless` (see `Times`), `kind` and `part`, and any of
`trip_id`, `user_id`, `mode` and `on_atlas`. Fixes of different parts never join in one trip, and
only part 0 carries on into other files. `staying` and `unmarked` flag fixes that the source itself
puts in no trip.
"""

import re
from enum import IntEnum
from typing import Any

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
    vertices = None if "lat" in roles else table.vertices
    if "geometry" in roles:
        vertices = shapes.vertices_of(rows[roles["geometry"]])
    row: Any = slice(None) if vertices is None else vertices["row"].to_numpy()  # each fix's row
    lines = vertices if vertices is not None and "piece" in vertices else None

    lat, lon = _positions(table, vertices, roles, settings)
    if lines is None:
        times, whole_trips = Times(*(part[row] for part in _times(rows, roles, settings))), False
    else:
        times, whole_trips = _times_along_lines(rows, lines, roles, lat, lon, settings)
    _check_guess(table, roles, lon, settings)
    fixes = pd.DataFrame({"lat": lat, "lon": lon, "time": times.seconds}, copy=False)
    fixes["zoneless"] = times.zoneless & (bool(settings.source_timezone) or not _named_utc(roles))

    if whole_trips and "id" in roles:
        roles.setdefault("trip_id", roles.pop("id"))
    _add_labels(fixes, rows, roles, row)
    is_marked = whole_trips or "trip_id" in fixes
    fixes["kind"] = np.int8(Kind.FINISHED if table.metadata and is_marked else Kind(is_marked))
    if lines is not None:
        fixes["part"] = lines["row" if is_marked else "piece"].to_numpy() + 1
    elif "trip_id" in fixes:
        fixes["part"], fixes["unmarked"] = np.int32(0), fixes["trip_id"].isna()
    else:
        fixes["part"] = np.int32(0) if "user_id" in fixes else _parts_by_id(rows, roles, row)

    summary.skipped.update(table.skipped)
    if vertices is not None:
        summary.skipped["no position"] += len(rows) - vertices["row"].nunique()
    if table.vertices is None:
        used = [f"{role}={name}" for role, name in roles.items() if role != "id"]
        summary.remark(f"Columns: {', '.join(used)}.")
    return fixes


def _add_labels(fixes: pd.DataFrame, rows: pd.DataFrame, roles: dict[str, str], row: Any) -> None:
    for role in LABELS:
        if role in roles and len((names := labels(rows[roles[role]], keywords=role == "mode")).categories):
            fixes[role] = names[row]
    if "on_atlas" in roles:
        fixes["on_atlas"] = numbers(rows[roles["on_atlas"]])[row]
    if "state" in roles:
        fixes["staying"] = np.asarray(labels(rows[roles["state"]], keywords=True) == "STAY")[row]


def _check_guess(table: Table, roles: dict[str, str], lon: np.ndarray, settings: Settings) -> None:
    guessed = table.headerless and "lat" in roles and not {"lat", "lon"} & settings.columns.keys()
    if guessed and not np.mean(np.abs(lon) >= 90) > 0.5:
        raise TrajFlowError(
            "There is no header to say which of columns {lat} and {lon} is the latitude. "
            "Give --column lat={lat} --column lon={lon}, or the reverse.".format(**roles)
        )


def _roles(table: Table, settings: Settings) -> dict[str, str]:
    names = list(table.rows.columns)
    has_shapes = table.vertices is not None or table.crs is not None
    chosen = {role: name for role, name in settings.columns.items() if not _is_axis(name)}
    roles = columns.find(names, columns.FIX_ROLES, chosen)
    if table.headerless:
        roles = columns.guess(table.rows, roles)
    shapes_hold = (has_shapes and not {"lat", "lon"} & chosen.keys()) or "geometry" in chosen
    if {"lat", "lon"} <= roles.keys() and not shapes_hold:
        unused = {"geometry"}
    elif table.vertices is not None:
        unused = {"lat", "lon", "geometry"}
    elif "geometry" in roles:
        unused = {"lat", "lon"}
    else:
        raise NoFixesError(f"Found no latitude and longitude. {_how_to_name(table)}")
    return {role: name for role, name in roles.items() if role not in unused}


def _is_axis(name: object) -> bool:
    return name in ("geometry.x", "geometry.y")


def _how_to_name(table: Table) -> str:
    if table.headerless:
        first = columns.listed([f"{name}: {value}" for name, value in table.rows.iloc[0].items()])
        return f"There is no header: give --column lat=NUMBER --column lon=NUMBER. The columns are {first}."
    names = columns.listed(list(table.rows.columns))
    return f"Give --column lat=NAME --column lon=NAME. The columns are: {names}."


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
    if crs := settings.crs or (None if vertices is None else table.crs):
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
    """Each vertex's time, and whether the lines are whole trips, timed only from their starts."""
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


def _parts_by_id(rows: pd.DataFrame, roles: dict[str, str], row: Any) -> np.ndarray | int:
    """A bare `id` that repeats may mark people or trips. It keeps logs apart, and vouches for no person."""
    if "id" not in roles:
        return 0
    ids = labels(rows[roles["id"]])
    return ids.codes[row].astype(np.int32) + 1 if len(ids.categories) <= len(rows) / 3 else 0
