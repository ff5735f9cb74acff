"""Local time: in one time zone, or in that of each trip's origin."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..geo.timezones import land_timezones


class Clock(NamedTuple):
    timezone: str
    by_origin: bool = False  # if so, `timezone` holds only on the open sea

    def zones(self, lat: np.ndarray, lon: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        """Each zone of some origins, with a mask of those in it."""
        if not self.by_origin:
            yield self.timezone, np.ones(len(lat), bool)
            return
        codes, names = land_timezones(lat, lon, self.timezone)
        yield from ((name, codes == code) for code, name in enumerate(names))

    def local(self, seconds: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> pd.DatetimeIndex:
        """What the clocks at these origins show, with no zone, at some seconds since 1970 UTC."""
        shown = np.empty(len(seconds), "datetime64[us]")
        for zone, rows in self.zones(lat, lon):
            shown[rows] = local_times(seconds[rows], zone).tz_localize(None)
        return pd.DatetimeIndex(shown)

    def utc(self, local: pd.DatetimeIndex, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        """The inverse. A time that daylight saving repeats is the first; one that it skips, an hour on."""
        seconds = np.empty(len(local))
        for zone, rows in self.zones(lat, lon):
            first = np.ones(rows.sum(), bool)
            zoned = local[rows].tz_localize(zone, ambiguous=first, nonexistent=pd.Timedelta(hours=1))
            seconds[rows] = (zoned - pd.Timestamp(0, tz="UTC")).total_seconds()
        return seconds

    def narrowed(self, lat: np.ndarray, lon: np.ndarray) -> "Clock":
        """By origin only if some of these places lie in another zone than `timezone`."""
        return Clock(self.timezone, any(zone != self.timezone for zone, _ in self.zones(lat, lon)))


def local_times(seconds: np.ndarray, timezone: str) -> pd.DatetimeIndex:
    """Seconds since 1970 UTC as times in a zone, to the microsecond."""
    microseconds = np.round(seconds * 1e6).astype("datetime64[us]")
    return pd.DatetimeIndex(microseconds, tz="UTC").tz_convert(timezone)
