"""Departures: a moment, a time of day, or a span of the day."""

import numpy as np
import pandas as pd

from ...errors import TrajFlowError
from ..parsing.times import clock_hours, parse_times
from ..parsing.values import matches, numbers, text_of
from ..timezones import to_utc, zone_named

EXPECTED = "a time like 08:30, a span like 07:00-09:00, or a date and time like 2024-04-01 08:30"
DASH = "-~\N{EN DASH}\N{WAVE DASH}\N{FULLWIDTH TILDE}"


def parse_departure(text: str, timezone: str) -> dict[str, float]:
    """Columns of `Requests`: `depart`, or `from_hour` and `to_hour`."""
    found = departures(pd.Series([text], dtype="str"), timezone).iloc[0].dropna()
    if not len(found):
        raise TrajFlowError(f"The departure {text!r} is not {EXPECTED}.")
    return {str(name): float(value) for name, value in found.items()}


def departures(column: pd.Series, timezone: str, date_order: str | None = None) -> pd.DataFrame:
    """`depart`, `from_hour` and `to_hour`, all missing where a cell cannot be read."""
    from_hour, to_hour = spans(column)
    exact = clock_hours(column) % 24
    from_hour, to_hour = (np.where(np.isnan(exact), hours, exact) for hours in (from_hour, to_hour))
    depart = np.full(len(column), np.nan)
    # A date alone is not taken for midnight.
    dated = np.isnan(from_hour) & matches(text_of(column), r"\d[:時]\d|\d{9}|^\d{5}\.\d")
    if dated.any():
        seconds, zoneless = parse_times(column[dated], date_order)
        if (local := zoneless & ~np.isnan(seconds)).any():
            seconds[local] = to_utc(seconds[local], zone_named(timezone), np.arange(local.sum()))
        depart[dated] = seconds
    return pd.DataFrame({"depart": depart, "from_hour": from_hour, "to_hour": to_hour})


def hours(column: pd.Series) -> np.ndarray:
    """From 7.5 or 07:30."""
    return np.fmax(numbers(column), clock_hours(column))


def spans(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The two ends of text like 7-9 or 07:00-09:00."""
    ends = column.astype("str").str.extract(f"^([^{DASH[1:]}-]+)[{DASH}]([^{DASH[1:]}-]+)$")
    start, end = hours(ends[0]), hours(ends[1])
    valid = (start <= 24) & (end <= 24)
    return np.where(valid, start % 24, np.nan), np.where(valid, end, np.nan)
