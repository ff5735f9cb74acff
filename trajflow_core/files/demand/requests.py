"""Lists of wanted trips, and OD matrices, as `Requests`."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from ...data.requests import Requests
from ...errors import TrajFlowError
from ..parsing.columns import FIX_ROLES, listed, plain
from ..parsing.times import with_dates
from ..parsing.values import angles, unique
from ..sources.unpacking import blaming
from .departures import EXPECTED, departures, hours, spans
from .sheet import TOTALS, Sheet, repeated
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
    "depart": "depart departure departuretime departtime departat starttime time 出発時刻 出発日時",
    "date": FIX_ROLES["date"],
    "from_hour": "fromhour starthour hour",
    "to_hour": "tohour endhour",
    "period": "period timeperiod 時間帯",
    "duration": "duration durationmin durationminutes minutes 所要時間",
    "count": "count trips n flow volume demand value トリップ数 人数",
}


def read_requests(
    path: str | Path,
    timezone: str,
    zones: str | Path | None = None,
    *,
    date_order: str | None = None,
    encoding: str | None = None,
) -> Requests:
    """One request per row, or `count` of them. Departures with no zone are in `timezone`."""
    with blaming(path):
        sheet = Sheet.read(Path(path), ROLES, encoding)
        table = _ends(sheet).assign(trip_id=sheet.labels("trip_id"), **_period(sheet))
        sheet.refuse(
            (table["trip_id"].duplicated() & table["trip_id"].notna()).to_numpy(),
            "the trip id is used twice.",
        )
        if "depart" in sheet:
            text = with_dates(sheet["depart"], sheet["date"]) if "date" in sheet else sheet["depart"]
            given = departures(text, timezone, date_order)
            sheet.check("depart", given.notna().any(axis=1).to_numpy(), EXPECTED)
            table["depart"] = given["depart"]
            for name in ("from_hour", "to_hour"):
                table[name] = given[name].where(sheet.filled("depart"), table[name])
        table["duration"] = _duration(sheet)
        counts = np.nan_to_num(sheet.amounts("count", "a number of trips"), nan=1)
        sheet.refuse(counts % 1 != 0, "the count is not a whole number.")
        sheet.warn_of_unused()
        table, counts = repeated(table, counts)
        return _requests(table.assign(trip_id=unique(table["trip_id"])), zones, counts)


def read_od_matrix(
    path: str | Path, zones: str | Path | None = None, *, encoding: str | None = None
) -> Requests:
    """One request per counted trip, from a row per pair of zones or from a square of them."""
    with blaming(path):
        sheet = Sheet.read(Path(path), ROLES, encoding)
        if "origin_zone" not in sheet or "destination_zone" not in sheet:
            sheet = _from_square(sheet)
        if "count" not in sheet:
            raise TrajFlowError(
                f"Found no column named count. The columns are: {listed(list(sheet.rows.columns))}."
            )
        counts = np.nan_to_num(sheet.amounts("count", "a number of trips"))
        # Models give fractions of trips. Rounding the running sum keeps the total.
        counts = np.diff(np.floor(np.cumsum(counts) + 0.5), prepend=0)
        table = _ends(sheet).assign(**_period(sheet))
        sheet.warn_of_unused()
        table, counts = repeated(table, counts)
        return _requests(table, zones, counts)


def journey_request(origin: str, destination: str, zones: str | Path | None = None) -> Requests:
    """One request, from ends written as LAT,LON or as the names of zones."""
    row: dict[str, str | float | None] = {}
    for end, text in zip(ENDS, (origin, destination), strict=True):
        point = angles(pd.Series(text.split(","), dtype="str").str.strip())
        is_point = len(point) == 2 and not np.isnan(point).any()
        if not is_point and zones is None and not text.strip().isdigit():
            raise TrajFlowError(
                f"Write the {end} as LAT,LON, such as 35.681,139.767, or as a zone; not {text!r}."
            )
        row[f"{end}_lat"], row[f"{end}_lon"] = point if is_point else (None, None)
        row[f"{end}_zone"] = None if is_point else text.strip()
    return _requests(pd.DataFrame([row]), zones)


def _from_square(sheet: Sheet) -> Sheet:
    """Origins down the first column, and destinations along the header."""
    origins, *names = sheet.rows.columns
    cells = sheet.rows[[name for name in names if plain(name) not in TOTALS and not name.startswith("#")]]
    if sheet.roles.keys() - {"origin_zone", "destination_zone", "trip_id"} or not len(cells.columns):
        raise TrajFlowError(
            "An OD matrix has the columns origin_zone, destination_zone and count, or origins down the first "
            f"column and destinations along the header. The columns are: {listed(list(sheet.rows.columns))}."
        )
    rows = cells.astype("str").assign(**{"origin zone": sheet.rows[origins]})
    rows = rows.melt("origin zone", var_name="destination", value_name="the count", ignore_index=False)
    rows = rows[rows["the count"].str.strip() != "-"].sort_index(kind="stable")
    return Sheet(
        rows, {"origin_zone": "origin zone", "destination_zone": "destination", "count": "the count"}
    )


def _ends(sheet: Sheet) -> pd.DataFrame:
    """Each row's number, mode, origin and destination. A point holds over a zone."""
    table = pd.DataFrame({"row": sheet.rows.index, "mode": sheet.labels("mode")})
    for end in ENDS:
        if f"{end}_zone" not in sheet and not (f"{end}_lat" in sheet and f"{end}_lon" in sheet):
            raise TrajFlowError(
                f"Found no {end}: name the columns {end}_lat and {end}_lon, or {end}_zone. "
                f"The columns are: {listed(list(sheet.rows.columns))}."
            )
        lat = sheet.values(f"{end}_lat", -90, 90, "a latitude in degrees", angles)
        lon = sheet.values(f"{end}_lon", -180, 180, "a longitude in degrees", angles)
        zone = sheet.labels(f"{end}_zone").where(np.isnan(lat))
        sheet.refuse(np.isnan(lat) != np.isnan(lon), f"the {end} needs both a latitude and a longitude.")
        sheet.refuse(np.isnan(lat) & zone.isna().to_numpy(), f"there is no {end}.")
        table[f"{end}_lat"], table[f"{end}_lon"], table[f"{end}_zone"] = lat, lon, zone
    return table


def _duration(sheet: Sheet) -> np.ndarray:
    """Seconds, from minutes unless the header gives another unit in brackets."""
    name = sheet.roles.get("duration", "").lower()
    unit = (
        1 if re.search(r"\W(s|sec|seconds|秒)\W", name) else 3600 if re.search(r"\W(h|hours)\W", name) else 60
    )
    return sheet.amounts("duration", "a length of time above zero", low=1 / unit) * unit


def _period(sheet: Sheet) -> dict[str, np.ndarray]:
    """A start with no end is the hour from then on."""
    start, end = (
        sheet.values(role, 0, 24, "an hour from 0 to 24", hours) for role in ("from_hour", "to_hour")
    )
    if "period" in sheet and "from_hour" not in sheet:
        start, end = spans(sheet["period"])
        sheet.check("period", ~np.isnan(start), "a span like 07:00-09:00")
    sheet.refuse(np.isnan(start) & ~np.isnan(end), "the period has an end but no start.")
    end = np.where(np.isnan(end), start + 1, end)
    return {"from_hour": start % 24, "to_hour": np.where(end > 24, end - 24, end)}


def _requests(table: pd.DataFrame, zones: str | Path | None, counts: np.ndarray | int = 1) -> Requests:
    names = pd.concat([table["origin_zone"], table["destination_zone"]]).dropna().unique().tolist()
    rows = Requests.of(None, False, **{name: table[name] for name in table.columns}).rows
    return Requests(rows, zones_named(names, zones) if names else {}, counts=counts)
