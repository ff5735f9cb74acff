import json

import numpy as np
import pandas as pd
import pytest
import shapely
from files.rides import START, assert_same, commuters, cures, refusal, ride

from trajflow_core.files import prepare, read_trips
from trajflow_core.files.parsing import china, routes

RIDE = ride(trip_id="a")
LAT, LON = RIDE["lat"].tolist(), RIDE["lon"].tolist()
EPOCH = [int(time.timestamp()) for time in RIDE["time"]]
ISO = [time.isoformat() for time in RIDE["time"]]
PAIRS = [list(pair) for pair in zip(LON, LAT, strict=True)]
WKT = shapely.LineString(PAIRS).wkt
OBJECTS = [{"lat": lat, "lng": lon, "time": time} for lat, lon, time in zip(LAT, LON, ISO, strict=True)]
FEATURES = [
    {"properties": {"timestamp": 1000 * time}, "geometry": {"type": "Point", "coordinates": pair}}
    for pair, time in zip(PAIRS, EPOCH, strict=True)
]
SPAN = {"start_time": ISO[0], "end_time": ISO[-1]}
CELLS = {
    "points with times": {"route": json.dumps({"type": "FeatureCollection", "features": FEATURES})} | SPAN,
    "listed objects": {"path": json.dumps(OBJECTS)},
    "Python objects": {"points": OBJECTS},
    "a GeoJSON line": {"geometry": json.dumps({"type": "LineString", "coordinates": PAIRS})} | SPAN,
    "a third number": {"track": json.dumps([[*pair, time] for pair, time in zip(PAIRS, EPOCH, strict=True)])},
    "a list of epochs": {"geom": WKT, "timestamp": str(EPOCH)},
    "a PostgreSQL array": {"Weg": WKT, "times": '{"' + '","'.join(ISO) + '"}'},
    "three lists": {"lat": LAT, "lon": LON, "time": EPOCH},
    "seconds": {"polyline": str(PAIRS), "timestamp": EPOCH[0], "duration_s": 300},
    "minutes": {"polyline": str(PAIRS), "start_time": ISO[0], "Duration (min)": 5},
    "no unit": {"polyline": str(PAIRS), "start_time": ISO[0], "duration": 5},
    "a unit in the cell": {"polyline": str(PAIRS), "start_time": ISO[0], "duration": "5 min"},
    "a clock": {"polyline": str(PAIRS), "start_time": ISO[0], "duration": "0:05:00"},
}


@pytest.mark.parametrize("name", CELLS)
def test_a_route_in_a_cell(name):
    trips = read_trips(pd.DataFrame([CELLS[name] | {"trip_id": "a"}]))
    assert (trips.lat.tolist(), trips.lon.tolist(), trips.table["trip_id"].tolist()) == (LAT, LON, ["a"])
    np.testing.assert_allclose(trips.time, EPOCH, atol=0.1, rtol=0)


def test_an_endless_route_has_no_time():
    lines = pd.DataFrame({"route": str(PAIRS), "start_time": ISO[0], "duration_s": [300, np.inf]})
    assert +prepare(lines)[1].dropped == {"no time": 6}


def test_a_route_may_pass_midnight():
    line = {"route": str(PAIRS), "date": "2023-02-16", "start_time": "23:58", "end_time": "00:04"}
    assert read_trips(pd.DataFrame([line])).duration.tolist() == [360]


@pytest.mark.parametrize(
    "write", [list, str, lambda pair: json.dumps({"type": "Point", "coordinates": pair})]
)
def test_a_point_in_a_cell(write):
    points = RIDE.drop(columns=["lat", "lon"]).assign(location=list(map(write, PAIRS)))
    assert_same(read_trips(points), read_trips(RIDE))


def test_only_portos_points_are_taken_to_be_15_s_apart():
    line = pd.DataFrame({"timestamp": EPOCH[:1], "polyline": str(PAIRS)})
    assert ("columns", {"start": "NAME", "duration": "NAME"}) in cures(refusal(line))
    trips, summary = prepare(line.rename(columns=str.upper))
    assert trips.duration[0] == 75 and "15 s apart" in str(summary)


def test_googles_own_example_of_an_encoded_polyline():
    example = "_p~iF~ps|U_ulLnnqC_mqNvxq`@"
    column = pd.Series([example, None, "cut off_", example], name="polyline")
    vertices = routes.reader_for(column)(column)
    assert vertices["row"].tolist() == [0, 0, 0, 3, 3, 3]
    assert (
        vertices[["y", "x"]].to_numpy().tolist() == [[38.5, -120.2], [40.7, -120.95], [43.252, -126.453]] * 2
    )


def test_a_polyline_of_six_decimals():
    column = pd.Series(["_izlhA~rlgdF_{geC~ywl@"], name="shape")
    assert routes.reader_for(column)(column)[["y", "x"]].to_numpy().tolist() == [
        [38.5, -120.2],
        [40.7, -120.95],
    ]


@pytest.mark.parametrize(
    "names", [("device_lat", "device_lon"), ("RawLatitude", "RawLongitude"), ("gps.lat", "gps.lng")]
)
def test_the_only_pair_of_position_columns(names):
    logs = RIDE.rename(columns=dict(zip(("lat", "lon"), names, strict=True))).assign(
        home_lat=1.5, home_lon=2.5
    )
    assert_same(read_trips(logs), read_trips(RIDE))


def scaled(fixes, scale):
    return fixes.assign(**{axis: (fixes[axis] * scale).round().astype(int) for axis in ("lat", "lon")})


def test_degrees_as_whole_numbers():
    denver, beijing = ride(lat=39.7, lon=-105), ride(lat=39.9, lon=116.4)
    for scale in (1e6, 1e7):
        assert_same(read_trips(scaled(denver, scale)), read_trips(denver))
    grouped = scaled(denver, 1e7).apply(
        lambda column: column if column.name == "time" else column.map("{:,}".format)
    )
    assert_same(read_trips(grouped), read_trips(denver))
    assert cures(refusal(scaled(beijing, 1e6))) == [("crs", "E6"), ("crs", "E7")]  # or Cameroon
    assert_same(read_trips(scaled(beijing, 1e6), crs="E6"), read_trips(beijing))
    named = scaled(beijing, 1e6).rename(columns={"lat": "latitudeE6", "lon": "longitudeE6"})
    assert_same(read_trips(named), read_trips(beijing))


def test_chinese_coordinates():
    # The pairs that the eviltransform project publishes as its test cases.
    lat, lon = china.from_gcj02(
        np.array([31.17530398364597, 39.91334545536069, 48.8]),
        np.array([121.531541859215, 116.38404722455657, 2.3]),
    )
    np.testing.assert_allclose(
        [lat, lon], [[31.1774276, 39.911954, 48.8], [121.5272106, 116.377817, 2.3]], atol=1e-5, rtol=0
    )
    trips = read_trips(ride(lat=39.913345, lon=116.384047), crs="gcj-02")
    assert (trips.lat[0], trips.lon[0]) == pytest.approx((39.911954, 116.377817), abs=1e-5)


@pytest.mark.parametrize("north", [12, 95])
def test_metres_of_a_local_grid_are_no_degrees(north):
    walk = pd.DataFrame({"time": RIDE["time"], "x": 5 + 4.5 * np.arange(6), "y": north + 3.0 * np.arange(6)})
    assert cures(refusal(walk)) == [("crs", None)]


def test_a_swap_onto_other_land_is_told_by_the_offset_of_the_times():
    zurich = commuters(1, lat=47.39, lon=8.49, start=START.tz_convert("Europe/Zurich"))
    swapped = zurich.rename(columns={"lat": "lon", "lon": "lat"})
    assert cures(refusal(swapped))[0] == ("columns", {"lat": "lon", "lon": "lat"})
    assert (
        read_trips(zurich.assign(time=zurich["time"].dt.tz_convert("Asia/Tokyo"))).timezone == "Europe/Zurich"
    )
