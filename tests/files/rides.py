"""Tiny logs with known answers."""

import numpy as np
import pandas as pd
import pytest

from trajflow_core.data.trips import Trips
from trajflow_core.errors import TrajFlowError
from trajflow_core.files import read_trips

START = pd.Timestamp("2023-02-16 08:00", tz="Asia/Tokyo")
METRE = 1 / 111_195  # in degrees of latitude


def northward(metres, seconds=None, start=START, lat=35.6, lon=139.7, **labels):
    """Fixes at these distances north of a place, a minute apart unless told otherwise."""
    seconds = 60 * np.arange(len(metres)) if seconds is None else np.asarray(seconds)
    time = start + pd.to_timedelta(seconds, unit="s")
    return pd.DataFrame({**labels, "time": time, "lat": lat + np.asarray(metres) * METRE, "lon": lon})


def ride(fixes=6, **options):
    return northward(300.0 * np.arange(fixes), **options).round({"lat": 6})


def two_rides():
    later = START + pd.Timedelta(days=1)
    return pd.concat(
        [
            ride(trip_id="007", user_id="001", mode="BIKE"),
            ride(trip_id="08", user_id="002", mode="CAR", start=later, lon=139.812345),
        ],
        ignore_index=True,
    )


def sizes(trips):
    return np.diff(trips.offsets).tolist()


def assert_same(found: Trips, expected: Trips):
    pd.testing.assert_frame_equal(found.table, expected.table, check_like=True)
    for name in ("offsets", "time", "lat", "lon"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name), err_msg=name)
    assert found.timezone == expected.timezone


def commuters(people=3, seconds=30, lag=100, fixes=12, lat=35.6, lon=139.7, start=START):
    """Each `who` drives out at 8 m/s on their own street, 1.4 km from the next, and back nine hours later."""
    out = seconds * np.arange(fixes)
    metres, times = 8 * np.append(out, out[::-1]), np.append(out, out + 9 * 3600)
    return pd.concat(
        [
            northward(metres, times + lag * who, start, lat, lon + 0.015 * who, who=f"p{who}")
            for who in range(people)
        ],
        ignore_index=True,
    ).round({"lat": 6, "lon": 6})


def refusal(source, **options):
    with pytest.raises(TrajFlowError) as error:
        read_trips(source, **options)
    return error.value


def cures(advice):
    """The name and value of each option of an error or a remark."""
    return [option[:2] for option in advice.options]
