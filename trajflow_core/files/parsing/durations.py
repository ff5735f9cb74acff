"""How long the lines of a source take, from a column of durations."""

import re

import numpy as np
import pandas as pd

from ...geo import earth
from .sample import Sample, median
from .times import DAY, clock_hours
from .values import numbers

UNITS = {"ms|millis.*": 0.001, "s|secs?|seconds": 1, "m|mins?|minutes": 60, "h|hrs?|hours": 3600}
LONGEST = 365 * DAY
ROAD_SPEED = 40  # m/s, which no typical trip averages


def seconds_of(column: pd.Series, unit: float) -> np.ndarray:
    """From text like 0:11:00 or 11 min, or from numbers of `unit` seconds each."""
    if column.dtype.kind == "m":
        return column.dt.total_seconds().to_numpy(float)
    seconds = numbers(column) * unit
    if column.dtype == "str" and np.isnan(seconds).any():
        seconds = np.fmax(seconds, clock_hours(column) * 3600)
        for words, size in UNITS.items():
            amounts = column.str.extract(rf"(?i)^\s*([\d.,]+) *(?:{words})\s*$")[0]
            seconds = np.fmax(seconds, numbers(amounts) * size)
    return np.where(seconds < LONGEST, seconds, np.nan)


def unit_of(sample: Sample, name: str) -> float:
    """As the name says, or else the shortest unit in which the lines go no faster than road traffic."""
    for words, seconds in UNITS.items():
        if re.search(rf"(duration|time)[\W_]*({words})\W*$", name.lower()):
            return seconds
    line, lat, lon = sample.rows.index, sample.lat, sample.lon
    steps = earth.distance(np.roll(lat, 1), np.roll(lon, 1), lat, lon) * line.duplicated()
    lengths = pd.Series(steps).groupby(line).transform("sum").to_numpy()
    values = numbers(sample.rows[name])
    speed = median(lengths / np.where(values > 0, values, np.nan))
    return next((seconds for seconds in UNITS.values() if speed / seconds < ROAD_SPEED), 1)
