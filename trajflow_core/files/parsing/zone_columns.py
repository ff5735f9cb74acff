"""Wall clocks as UTC, by a column that gives each row's zone or offset."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from ...errors import Option, TrajFlowError
from .. import timezones
from .times import Times, written_offset
from .values import NULL_WORDS, labels, without

LARGEST_OFFSET = 14 * 3600


def in_utc(times: Times, column: pd.Series, people: pd.Categorical | None, local_zones: list[str]) -> Times:
    """Rows that give no zone stay as they are. `local_zones` are those of the data's place."""
    zones = without(labels(column), NULL_WORDS)
    seconds, placed = times.seconds.copy(), times.zoneless & (zones.codes >= 0) & ~np.isnan(times.seconds)
    sequence = np.zeros(len(seconds), int) if people is None else people.codes
    for among in pd.Series(zones.codes[placed]).groupby(zones.codes[placed]).indices.values():
        rows = np.flatnonzero(placed)[among]
        zone = _zone_or_offset(zones[rows[0]], seconds[rows[0]], local_zones)
        if zone is None:
            raise TrajFlowError(
                f"Cannot read {zones[rows[0]][:40]!r} in column {column.name} as a time zone.",
                Option("source_timezone", None),
                Option("columns", {"zone": ""}, "to take the times as local"),
            )
        wall = seconds[rows]
        seconds[rows] = timezones.to_utc(wall, zone, sequence[rows]) if isinstance(zone, str) else wall - zone
    return Times(seconds, times.zoneless & ~placed)


def _zone_or_offset(text: str, moment: float, local_zones: list[str]) -> str | float | None:
    """A zone's name, or seconds ahead of UTC."""
    if re.fullmatch(r"[-+]?(0|[1-9]\d*)(\.\d+)?", text):
        return _offset_of_number(float(text), [timezones.offset_at(zone, moment) for zone in local_zones])
    if (offset := written_offset("+" * text[0].isdigit() + text.upper())) is not None:
        return offset
    if text.isalpha() and not np.isnan(offset := timezones.abbreviation_offset(text.upper(), local_zones)):
        return offset
    with suppress(TrajFlowError):
        return timezones.zone_named(text)
    return None


def _offset_of_number(number: float, local_offsets: list[float]) -> float | None:
    """Hours, minutes, HHMM, seconds or milliseconds. JavaScript counts west, so the place gives the sign."""
    hours, minutes = divmod(abs(number), 100)
    readings = [
        number * 3600,
        number * 60,
        np.sign(number) * (hours * 60 + minutes) * 60,
        number,
        number / 1000,
    ]
    possible = [offset for offset in readings if abs(offset) <= LARGEST_OFFSET and offset % 900 == 0]
    local = [offset for offset in (*possible, *np.negative(possible)) if offset in local_offsets]
    return next(map(float, local + possible), None)
