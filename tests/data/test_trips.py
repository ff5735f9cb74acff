from dataclasses import replace

import numpy as np
import pyproj
import pytest
from town import assemble, drive, town

from trajflow_core import TrajFlowError, Trips, read_trips
from trajflow_core.data.regions import within
from trajflow_core.geo import earth


def test_distances_agree_with_pyproj():
    lat, lon = np.random.default_rng(0).uniform([[[-89]], [[-180]]], [[[89]], [[180]]], (2, 2, 200))
    expected = pyproj.Geod(a=earth.RADIUS, f=0).inv(lon[0], lat[0], lon[1], lat[1])[2]
    assert earth.distance(lat[0], lon[0], lat[1], lon[1]) == pytest.approx(expected, rel=1e-7)
    assert np.stack(earth.from_plane(earth.to_plane(lat, lon))) == pytest.approx(np.stack([lat, lon]))


def test_taking_and_joining_keep_each_trips_fixes():
    trips = town(20)
    again = Trips.concat([trips.take([7, 3]), trips.take(np.arange(20) == 11)])
    fixes = trips.to_pandas().set_index("trip_id").loc[["7", "3", "11"]].reset_index()
    assert again.to_pandas().equals(fixes)
    assert again.to_geopandas().to_crs(32632).length.to_numpy() == pytest.approx(again.length, rel=0.005)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda trips: {"time": trips.time[::-1]}, "times that rise"),
        (lambda trips: {"lat": trips.lat * np.nan}, "latitudes within"),
        (lambda trips: {"offsets": trips.offsets[:-1]}, "one offset more"),
        (lambda trips: {"table": trips.table[["trip_id"]]}, "trip_id and mode"),
    ],
)
def test_trips_that_break_the_rules_are_refused_at_the_door(change, message):
    trips = town(3)
    with pytest.raises(TrajFlowError, match=message):
        read_trips(replace(trips, **change(trips)))


def test_a_region_keeps_only_trips_wholly_inside():
    random = np.random.default_rng(0)
    trips = assemble([drive(way, 0, 5, random) for way in ([0, 500], [0, 5000, 500])], "CAR", "a")
    assert within(trips, "47.9,10.9,48.1,11.01").table["trip_id"].tolist() == ["0"]
    assert len(within(trips, "47.9,10.9,48.1,-170")) == 2
    with pytest.raises(TrajFlowError, match="None of the 2 trips"):
        within(trips, "Central Tokyo")
    with pytest.raises(TrajFlowError, match="Unknown region"):
        within(trips, "atlantis")
