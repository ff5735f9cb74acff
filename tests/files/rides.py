"""Tiny logs with known answers."""

import numpy as np
import pandas as pd

from trajflow_core.data.trips import Trips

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
