"""Departures: a time of day or a span of the day, with or without a date."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ...data.requests import YEARS
from ...errors import TrajFlowError
from ..parsing.times import parse_times
from ..parsing.values import numbers
from ..timezones import to_utc, zone_named
from .clocks import SPAN, groups_in, hours_of_day, span_hours, tidy

EXPECTED = (
    "a time like 08:30, a span like 07:00-09:00, or either after a date like 2024-04-01, "
    f"from {YEARS[0]} to {YEARS[-1]}"
)
DAY = 86_400
SERIALS = 20_000, 80_000  # spreadsheets count days: these are 1954 and 2119
SERIAL_1970 = 25_569


def parse_departure(text: str, timezone: str | None) -> dict[str, Any]:
    """Columns of `Requests`: `depart`, or else `from_hour` and `to_hour` and perhaps `date`."""
    found = departures(pd.Series([text], dtype="str"), timezone).iloc[0].dropna()
    if not len(found) or re.fullmatch(r"\d{3}", text.strip()):  # only a spreadsheet drops the 0 of 0830
        raise TrajFlowError(f"The departure {text!r} is not {EXPECTED}.")
    return {str(name): value for name, value in found.items()}


def departures(
    column: pd.Series, timezone: str | None, date_order: str | None = None, dates: np.ndarray | None = None
) -> pd.DataFrame:
    """`depart`, `date`, `from_hour` and `to_hour`, all missing where a cell cannot be read.

    `dates` are for the cells that have none of their own, as `midnights` gives them. With no `timezone`,
    a time that states none is left as a date and an hour, which the model takes as local to the origin.
    """
    codes, distinct = pd.factorize(tidy(column))  # a long table has few distinct times
    text, zone = pd.Series(distinct, dtype="str"), zone_named(timezone or "UTC")
    if dates is not None:  # beside a date, five digits are HHMMSS and no serial
        text = text.str.replace(r"^(\d{5})$", r"0\1", regex=True)
    parts = groups_in(text, rf"^(?:(?P<date>[^:]+?)(?P<joint>[T _,]+))??{SPAN}$")
    has_date, is_span = (parts["date"] != "").to_numpy(), (parts["end"] != "").to_numpy()
    day = midnights(parts["date"], date_order)
    start, end = span_hours(parts["start"], parts["end"])
    exact = np.where(has_date, hours_of_day(parts["start"]), _undated_hours(parts["start"]))
    start, end = np.where(is_span, start, exact), np.where(is_span, end, exact)
    has_offset = _has_offset(text, parts, day + 3600 * start, (end - start) % 24, zone)
    start[has_offset | (has_date & np.isnan(day))] = np.nan

    like_span = text.str.contains(
        r"(?:^|[T ])\d\d?:\d\d *-"
    )  # the reader of logs would take it for an offset
    stated, zoneless = _moments(
        text, has_offset | ((parts["start"] == "") & ~like_span).to_numpy(), date_order
    )
    stated, zoneless = stated[codes], zoneless[codes]
    day, start, end, is_span = day[codes], start[codes], end[codes], is_span[codes]
    if dates is not None:
        day = np.where(np.isnan(day), dates, day)
    is_moment = ~np.isnan(day) & ~is_span
    table = pd.DataFrame({"date": as_dates(day), "from_hour": start, "to_hour": end})
    table = table.where(pd.Series(~is_moment & ~np.isnan(start)), axis=0)
    wall = np.where(is_moment, np.round(day + 3600 * start, 6), np.nan)
    wall, stated = np.fmax(np.where(zoneless, stated, np.nan), wall), np.where(zoneless, np.nan, stated)
    if timezone:
        return table.assign(depart=np.fmax(stated, _in_utc(wall, zone)))
    hour = wall % DAY / 3600
    local = pd.DataFrame({"date": as_dates(wall - wall % DAY), "from_hour": hour, "to_hour": hour})
    return table.fillna(local).assign(depart=stated)


def midnights(column: pd.Series, date_order: str | None = None) -> np.ndarray:
    """The start of each cell's date, in seconds since 1970 by the wall clock; NaN if it has none."""
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    text = tidy(pd.Series(distinct)).str.replace(r"[T ]\d\d?:\d\d.*$", "", regex=True)
    serial = numbers(text)
    is_serial = (serial > SERIALS[0]) & (serial < SERIALS[1])
    seconds = np.where(is_serial, (np.floor(serial) - SERIAL_1970) * DAY, np.nan)
    if (written := ~is_serial & (text != "").to_numpy()).any():
        seconds[written] = parse_times(text[written] + " 00:00", date_order).seconds
    return seconds[codes]


def as_dates(midnights: np.ndarray) -> np.ndarray:
    return midnights.astype("datetime64[s]")


def _undated_hours(text: pd.Series) -> np.ndarray:
    """Also from what spreadsheets make of times: 0.375 of a day, and 900 for 0900."""
    hours, number = hours_of_day(text), numbers(text)
    if text.str.fullmatch(r"[1-9]\d\d").any() and text.str.fullmatch(r"([1-9]\d*)?|0").all():
        hours[(number > 0) & (number < 100)] = np.nan  # among such numbers, 15 may be 00:15
    return np.where((number > 0) & (number < 1), np.round(number * DAY) / 3600, hours)


def _has_offset(
    text: pd.Series, parts: pd.DataFrame, wall: np.ndarray, span_hours: np.ndarray, zone: str
) -> np.ndarray:
    """Which cells like "2024-04-06 07:00-09:00" end in an offset from UTC, and not in the end of a span.

    Seconds show an offset. So do any two of these signs: ISO's T, the zone's own offset, and a span of over
    half a day. A cell with just one is refused.
    """
    fits = (parts["date"] != "") & (parts["dash"] == "-") & parts["start"].str.contains(":")
    fits &= parts["end"].str.fullmatch(r"(0\d|1[0-2])(:?[03]0)?")
    has_seconds = parts["start"].str.contains(":.*:")
    wall = np.where(fits & ~has_seconds, wall, np.nan)
    is_iso, is_long = (parts["joint"] == "T").to_numpy(), (span_hours > 12) | (span_hours == 0)
    is_own = np.abs(_in_utc(wall, zone) - wall - 3600 * hours_of_day(parts["end"])) < 1
    signs = np.sum([is_iso, is_own, is_long], axis=0)
    if (unclear := ~np.isnan(wall) & (signs == 1)).any():
        at = unclear.argmax()
        start, end = parts["start"][at], parts["end"][at]
        raise TrajFlowError(
            f"The departure {text[at]!r} may be a span, or a time with its offset from UTC. "
            f"After the date, write '{start} to {end}' for the one, or '{start}:00-{end}' for the other."
        )
    return (fits & (has_seconds | (signs > 1))).to_numpy()


def _moments(text: pd.Series, written: np.ndarray, date_order: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Seconds since 1970, and which state no zone: from serials, epoch times, and the cells `written` out."""
    number = numbers(text)
    serial = np.where((number > SERIALS[0]) & (number < SERIALS[1]), number, np.nan)
    # A date alone is not taken for midnight, unless other serials have times.
    seconds = np.round((serial - SERIAL_1970) * DAY) if (serial % 1 > 0).any() else np.full(len(text), np.nan)
    zoneless = np.ones(len(text), bool)
    for cells in (number > 1e8, written & text.str.contains(r"\d[:時]\d|\d[T_]\d{6}").to_numpy()):
        if cells.any():
            seconds[cells], zoneless[cells] = parse_times(text[cells], date_order)
    return seconds, zoneless


def _in_utc(wall: np.ndarray, zone: str) -> np.ndarray:
    utc, known = wall.copy(), ~np.isnan(wall)
    if known.any():
        utc[known] = to_utc(wall[known], zone, np.arange(known.sum()))
    return utc
