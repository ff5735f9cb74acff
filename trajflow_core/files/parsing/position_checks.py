"""Refusing positions that would pass for degrees, but that their times contradict."""

import re
from datetime import timedelta, timezone

import numpy as np
import pandas as pd

from ...errors import TrajFlowError
from ..options import ReadingOptions
from . import positions
from .locating import PositionReader
from .sample import Sample, median
from .time_columns import trial_times
from .times import written_offset


def check_positions(
    sample: Sample, reader: PositionReader, roles: dict[str, str], options: ReadingOptions
) -> None:
    if reader.may_be_metres and median(np.hypot(sample.lat, sample.lon)) < 500:  # larger ones are plainly so
        sample.time = trial_times(sample, roles, options).seconds
        tracks = sample.tracks(sample.sequences(roles))
        moving = tracks.steps > 0
        metres, seconds = median(tracks.steps[moving]), median(tracks.intervals[moving])
        if metres > max(30_000, 400 * seconds):
            raise TrajFlowError(
                f"Taken as degrees, {' and '.join(reader.names[::-1])} move {metres / 1000:,.0f} km in "
                f"{seconds:,.0f} s. They may be metres, and those of a local grid must be converted first.",
                positions.NAME_CRS,
            )
    if not reader.confirmed and not options.crs and "time" in roles and len(sample.rows):
        time = _with_offset(sample.rows[roles["time"]].iloc[0], sample, roles, options)
        if time is not None:
            positions.check_offset(sample.lat, sample.lon, reader.names, time)


def _with_offset(
    value: object, sample: Sample, roles: dict[str, str], options: ReadingOptions
) -> pd.Timestamp | None:
    """The sample's first time, if it is written with an offset from UTC."""
    written = re.search(r":\d\d(?:[.,]\d+)? ?((?:UTC|GMT)?[-+][\d:]+)$", str(value).strip())
    if not written or not (offset := written_offset(written[1])) or abs(offset) >= 86_400:
        return None
    first = Sample(sample.rows.iloc[:1], sample.lat[:1], sample.lon[:1], sample.time[:1], False)
    seconds = trial_times(first, roles, options).seconds[0]
    return (
        None if np.isnan(seconds) else pd.Timestamp(seconds, unit="s", tz=timezone(timedelta(seconds=offset)))
    )
