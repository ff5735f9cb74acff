"""Lists of wanted trips, and OD matrices, as `Requests`."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ...data.requests import MAX_TRIPS, YEARS, Requests
from ...errors import TrajFlowError
from ..parsing.columns import FIX_ROLES, find, listed, plain
from ..parsing.values import angles, numbers, unique
from ..sources.unpacking import blaming
from . import clocks, squares
from .departures import DAY, EXPECTED, as_dates, departures, midnights
from .omx import read_omx
from .request_table import TOTALS, RequestTable
from .zones import zones_named

ENDS = {
    "origin": "origin orig o from start 出発地 出発 発",
    "destination": "destination dest d to end 到着地 目的地 到着 着",
}
PARTS = {
    "lat": "lat latitude 緯度",
    "lon": "lon lng long longitude 経度",
    "zone": "zone zoneid id mesh ゾーン メッシュ _",
}
ROLES = {
    **{
        f"{end}_{part}": " ".join(
            plain(first + second) for first in ENDS[end].split() for second in PARTS[part].split()
        )
        for end in ENDS
        for part in PARTS
    },
    "mode": FIX_ROLES["mode"],
    "trip_id": "tripid id",
    "depart": "depart departure departuretime departtime departat departuredatetime starttime startedat "
    "time 出発時刻 出発日時",
    "date": FIX_ROLES["date"],
    "from_hour": "fromhour starthour hour",
    "to_hour": "tohour endhour",
    "period": "period timeperiod 時間帯",
    "duration": "duration minutes 所要時間",
    "count": "count trips n flow volume demand value トリップ数 人数",
}


def read_requests(
    path: str | Path,
    timezone: str | None = None,
    zones: str | Path | None = None,
    *,
    date_order: str | None = None,
    encoding: str | None = None,
    layer: str | None = None,
) -> Requests:
    """One request for each row of a table, or `count` of them. Their `advice` names any unused columns.

    Args:
        path: a CSV, Parquet or Excel file with the columns in docs/requests.md.
        timezone: of the departures that state none; by default each is local to its origin.
        zones: a file of the polygons that zone names refer to; by default they are JIS mesh codes.
        date_order: "dmy", "mdy" or "ymd", for dates like 01-02-03.
        encoding: of the text in both files.
        layer: the sheet to read, of a workbook with several such tables.

    Example:
        >>> model.generate(read_requests("requests.csv", model.timezone))
    """
    with blaming(path):
        table = RequestTable.read(Path(path), ROLES, encoding, layer)
        _assign_times(table, {"start": "depart", "from": "from_hour", "to": "to_hour"})
        rows = _ends(table).assign(trip_id=table.labels("trip_id"), duration=_duration(table))
        rows = rows.join(_departures(table, timezone, date_order))
        ids = rows["trip_id"]
        table.refuse((ids.duplicated() & ids.notna()).to_numpy(), "the trip id is used twice.")
        counts = np.nan_to_num(table.amounts("count", "a number of trips"), nan=1)
        table.refuse(counts % 1 != 0, "the count is not a whole number.")
        rows, counts = _wanted(rows, counts)
        requests = _requests(rows.assign(trip_id=unique(rows["trip_id"])), zones, encoding)
        return replace(requests, counts=counts, advice=table.advice())


def read_od_matrix(
    path: str | Path,
    zones: str | Path | None = None,
    *,
    encoding: str | None = None,
    layer: str | None = None,
) -> Requests:
    """One request for each counted trip. Their `advice` names any unused columns.

    Args:
        path: a table with a row for each pair of zones, a square of them, or an OMX file.
        zones: a file of the polygons that zone names refer to; by default they are JIS mesh codes.
        encoding: of the text in both files.
        layer: the sheet or matrix to read, of a file with several.

    Example:
        >>> model.generate(read_od_matrix("od.csv", "zones.geojson"))
    """
    with blaming(path):
        is_omx = Path(path).suffix.lower() == ".omx"
        table = (
            read_omx(Path(path), layer) if is_omx else RequestTable.read(Path(path), ROLES, encoding, layer)
        )
        _assign_times(table, {"start": "from_hour", "from": "from_hour", "end": "to_hour", "to": "to_hour"})
        if "origin_zone" not in table or "destination_zone" not in table:
            table = _from_square(table)
        if "count" not in table:
            raise TrajFlowError(
                f"Found no column named count. The columns are: {listed(list(table.rows.columns))}."
            )
        counts = np.nan_to_num(table.amounts("count", "a number of trips"))
        # Models give fractions of trips. Rounding the running sum keeps the total.
        counts = np.diff(np.floor(np.cumsum(counts) + 0.5), prepend=0)
        rows, counts = _wanted(_ends(table).join(table.period()), counts)
        return replace(_requests(rows, zones, encoding), counts=counts, advice=table.advice())


def journey_request(
    origin: str, destination: str, zones: str | Path | None = None, *, encoding: str | None = None
) -> Requests:
    """One request, from ends written as LAT,LON or as the names of zones."""
    row: dict[str, str | float | None] = {}
    for end, text in zip(ENDS, (origin, destination), strict=True):
        point = angles(pd.Series(text.split(","), dtype="str").str.strip())
        is_point = len(point) == 2 and not np.isnan(point).any()
        if not is_point and zones is None and not re.fullmatch(rf"\d+|{squares.NAME}", text.strip()):
            raise TrajFlowError(
                f"Write the {end} as LAT,LON, such as 35.681,139.767, or as a zone; not {text!r}."
            )
        row[f"{end}_lat"], row[f"{end}_lon"] = point if is_point else (None, None)
        row[f"{end}_zone"] = None if is_point else text.strip()
    return _requests(pd.DataFrame([row]), zones, encoding)


def _from_square(table: RequestTable) -> RequestTable:
    """Origins down the first column, and destinations along the header."""
    origins, *names = table.rows.columns
    cells = table.rows[[name for name in names if plain(name) not in TOTALS and not name.startswith("#")]]
    if table.roles.keys() - {"origin_zone", "destination_zone", "trip_id"} or not len(cells.columns):
        raise TrajFlowError(
            "An OD matrix has the columns origin_zone, destination_zone and count, or origins down the first "
            f"column and destinations along the header. The columns are: {listed(list(table.rows.columns))}."
        )
    rows = cells.astype("str").assign(**{"origin zone": table.rows[origins]})
    rows = rows.melt("origin zone", var_name="destination", value_name="the count", ignore_index=False)
    rows = rows[rows["the count"].str.strip() != "-"].sort_index(kind="stable")
    return RequestTable(
        rows, {"origin_zone": "origin zone", "destination_zone": "destination", "count": "the count"}
    )


def _assign_times(table: RequestTable, roles: dict[str, str]) -> None:
    """Columns named like `start` may hold zones or times. Those whose cells are times get these `roles`."""
    names = [name for name in table.rows.columns if plain(name) in ("start", "end", "from", "to")]
    others = find([name for name in table.rows.columns if name not in names], ROLES)
    has_ends = all({f"{end}_zone", f"{end}_lat"} & others.keys() for end in ENDS)
    timed = []
    for name in names:
        text = clocks.tidy(table.rows[name])
        text = text[text != ""]
        # A bare number is a zone, unless other columns have both ends and it has no partner for them.
        spare = has_ends and (len(names) == 1 or "origin_zone" in others)
        if text.str.contains(r"\d[:時]\d|\d ?[AP]\.?M\b" + r"|^[\d.,-]+$" * spare).mean() > 0.5:
            timed.append(name)
    table.roles = find([name for name in table.rows.columns if name not in timed], ROLES)
    for name in timed:
        if plain(name) in roles:
            table.roles.setdefault(roles[plain(name)], name)


def _ends(table: RequestTable) -> pd.DataFrame:
    """Each row's number, mode, origin and destination. Where an end has a point, its zone is ignored."""
    rows = pd.DataFrame({"row": table.rows.index, "mode": table.labels("mode")})
    for end in ENDS:
        if f"{end}_zone" not in table and not (f"{end}_lat" in table and f"{end}_lon" in table):
            raise TrajFlowError(
                f"Found no {end}: name the columns {end}_lat and {end}_lon, or {end}_zone. "
                f"The columns are: {listed(list(table.rows.columns))}."
            )
        lat = table.values(f"{end}_lat", -90, 90, "a latitude in degrees", angles)
        lon = table.values(f"{end}_lon", -180, 180, "a longitude in degrees", angles)
        zone = table.labels(f"{end}_zone").where(np.isnan(lat))
        if f"{end}_zone" in table and zone.isna().all():
            table.used.discard(table.roles[f"{end}_zone"])
        table.refuse(np.isnan(lat) != np.isnan(lon), f"the {end} needs both a latitude and a longitude.")
        table.refuse(np.isnan(lat) & zone.isna().to_numpy(), f"there is no {end}.")
        rows[f"{end}_lat"], rows[f"{end}_lon"], rows[f"{end}_zone"] = lat, lon, zone
    return rows


def _duration(table: RequestTable) -> np.ndarray:
    """Seconds. A column whose name goes on after "duration" must go on with a unit."""
    for name in table.rows.columns:
        if plain(name).startswith(("duration", "所要時間")):
            table.roles.setdefault("duration", name)
    parse = partial(clocks.durations, unit=clocks.unit_of(table.roles.get("duration", "")))
    return table.amounts("duration", "a second or more, written like 90, 90 s or 1:30:00", 1, parse)


def _departures(table: RequestTable, timezone: str | None, date_order: str | None) -> pd.DataFrame:
    """A row's `depart` cell takes the place of its period."""
    if "date" in table and "depart" not in table:
        text = clocks.tidy(table["date"])
        has_time = text.str.contains(r"\d:\d|^\d{5}\.") & ~text.str.contains(r"[T ]0?0:00")
        if has_time.any():
            table.roles["depart"] = table.roles.pop("date")
    expected = f"a date from {YEARS[0]} to {YEARS[-1]}"
    dates = table.values("date", -np.inf, np.inf, expected, partial(midnights, date_order=date_order))
    period = table.period().assign(date=as_dates(dates), depart=np.nan)
    if "depart" not in table:
        return period
    cells, unit = table["depart"], clocks.bracketed(table.roles["depart"])
    if unit in clocks.UNITS:  # after midnight
        seconds = pd.Series(np.round(numbers(cells) * clocks.UNITS[unit]), cells.index)
        since = pd.to_timedelta(seconds.where(seconds < 2 * DAY), "s")
        cells = since.astype("str").where(since.notna(), cells.astype("str"))
    in_utc = unit in ("utc", "gmt")
    given = departures(cells, "UTC" if in_utc else timezone, date_order, dates if "date" in table else None)
    table.check("depart", given.notna().any(axis=1).to_numpy(), EXPECTED)
    if in_utc:
        table.check("depart", given["depart"].notna().to_numpy(), "a date and time, which UTC needs")
    filled = table.filled("depart")
    return pd.DataFrame({name: given[name].where(filled, period[name]) for name in given.columns})


def _wanted(rows: pd.DataFrame, counts: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows that have any trips, and how many. A row with a trip id is repeated, as each needs its own."""
    if not 0 < counts.sum() <= MAX_TRIPS:
        raise TrajFlowError(f"This asks for {counts.sum():,.0f} trips; it must be from 1 to {MAX_TRIPS:,}.")
    named = rows["trip_id"].notna().to_numpy() if "trip_id" in rows else False
    chosen = np.repeat(np.arange(len(rows)), np.where(named, counts, counts > 0).astype(np.int64))
    return rows.take(chosen).reset_index(drop=True), np.where(named, 1, counts)[chosen].astype(np.int64)


def _requests(rows: pd.DataFrame, zones: str | Path | None, encoding: str | None) -> Requests:
    names = pd.concat([rows["origin_zone"], rows["destination_zone"]]).dropna().unique().tolist()
    polygons = zones_named(names, zones, encoding) if names else {}
    return Requests.of(polygons, False, **{name: rows[name] for name in rows.columns})
