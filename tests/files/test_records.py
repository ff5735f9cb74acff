"""JSON records, nested columns and Google's files give the trips that the plain table gives."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from files.rides import START, assert_same, ride, sizes, two_rides

from trajflow_core.data import limits
from trajflow_core.errors import Option, TrajFlowError
from trajflow_core.files import prepare, read_trips
from trajflow_core.files.sources import encoding

ROWS = two_rides().assign(time=lambda rows: rows["time"].map(pd.Timestamp.isoformat))
RECORDS = ROWS.to_dict("records")
LABELS = ("trip_id", "user_id", "mode")


def labels(fix):
    return {name: fix[name] for name in LABELS}


def point(fix):
    return {"type": "Point", "coordinates": [fix["lon"], fix["lat"]]}


def feature(fix, **properties):
    return {"type": "Feature", "properties": {"timestamp": fix["time"], **properties}, "geometry": point(fix)}


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def each_trip(fields):
    return [labels(fixes[0]) | fields(fixes) for fixes in (RECORDS[:6], RECORDS[6:])]


def bare(fixes):
    return [{name: fix[name] for name in ("time", "lat", "lon")} for fix in fixes]


NESTED = {
    "position": [
        labels(fix) | {"time": fix["time"], "position": {"latitude": fix["lat"], "longitude": fix["lon"]}}
        for fix in RECORDS
    ],
    "GeoJSON point": [labels(fix) | {"time": fix["time"], "location": point(fix)} for fix in RECORDS],
    "list of fixes": each_trip(lambda fixes: {"timestamp": "2030-01-01", "points": bare(fixes)}),
    "MDS": each_trip(
        lambda fixes: {"route": {"type": "FeatureCollection", "features": [*map(feature, fixes)]}}
    ),
    "other places": [fix | {"beacons": [{"lat": 1.5, "lon": 2.5}]} for fix in RECORDS],
    "line and times": each_trip(
        lambda fixes: {
            "geometry": {"type": "LineString", "coordinates": [[fix["lon"], fix["lat"], 9] for fix in fixes]},
            "times": [fix["time"] for fix in fixes],
        }
    ),
}
TEXTS = {
    **{
        f"{orient}.json": ROWS.to_json(orient=orient)
        for orient in ("records", "columns", "index", "split", "table")
    },
    "lists.json": json.dumps(ROWS.to_dict("list"), indent=1),
    "wrapped.json": json.dumps(
        {"version": "1.2.0", "data": {"trips": NESTED["MDS"]}, "links": [{"next": 1}]}
    ),
    "lines.jsonl": "\ufeff" + lines(RECORDS).replace("\n", "\r\n\r\n"),
    "first line cut.jsonl": "139.7}\n" + lines(RECORDS),
    "lines.json": lines(RECORDS),
    "lines.txt": lines(RECORDS),
    "part-00000": lines(RECORDS),
    "features.ndjson": lines(feature(fix, **labels(fix)) for fix in RECORDS),
    "uneven types.jsonl": lines(
        fix | {"x1": [1, "a", {"b": []}, [2.5]][at % 4]} for at, fix in enumerate(RECORDS)
    ),
}


@pytest.fixture(scope="module")
def expected():
    return read_trips(two_rides())


@pytest.mark.parametrize("name", TEXTS)
def test_layouts_of_json(tmp_path, name, expected):
    (tmp_path / name).write_text(TEXTS[name])
    assert_same(read_trips(tmp_path), expected)


@pytest.mark.parametrize("ending", ["json", "jsonl", "parquet"])
@pytest.mark.parametrize("name", NESTED)
def test_nested_records(tmp_path, name, ending, expected, monkeypatch):
    path, records = tmp_path / f"a.{ending}", NESTED[name]
    if ending == "parquet":
        pyarrow.parquet.write_table(pa.Table.from_pylist(records), path)
    else:
        path.write_text(json.dumps(records) if ending == "json" else lines(records))
    monkeypatch.setattr(limits, "BATCH_BYTES", 2000)
    assert_same(read_trips(path), expected)


def test_late_fields_long_ids_and_damaged_lines(tmp_path, monkeypatch):
    records = bare(RECORDS[:6]) + [fix | {"user_id": 2**60 + 1, "mode": "car"} for fix in bare(RECORDS[6:])]
    (tmp_path / "a.jsonl").write_text(lines(records) + '{"time": "2023-')
    monkeypatch.setattr(limits, "BATCH_BYTES", 800)
    trips, summary = prepare(tmp_path / "a.jsonl")
    assert trips.table.iloc[-1][["user_id", "mode"]].tolist() == [str(2**60 + 1), "CAR"]
    assert (summary.fixes_read, +summary.skipped) == (12, {"not valid JSON": 1})


def test_a_character_across_two_blocks_of_one_long_line(tmp_path, monkeypatch):
    text = json.dumps([fix | {"mode": "自転車" * 3} for fix in RECORDS], ensure_ascii=False)
    (tmp_path / "a.json").write_text(text, "utf-8")
    monkeypatch.setattr(encoding, "BLOCK_BYTES", 31)
    assert set(read_trips(tmp_path / "a.json").table["mode"]) == {"自転車" * 3}


def test_lists_with_no_ids_are_kept_apart(tmp_path):
    tracks = [bare(ride(lon=lon).astype({"time": "str"}).to_dict("records")) for lon in (139.7, 139.9)]
    (tmp_path / "a.json").write_text(json.dumps([{"points": fixes} for fixes in tracks]))
    assert sizes(read_trips(tmp_path / "a.json")) == [6, 6]


def test_several_lists_need_a_choice(tmp_path, expected):
    (tmp_path / "a.json").write_text(json.dumps({"raw": RECORDS[:3], "clean": RECORDS}))
    with pytest.raises(TrajFlowError, match="several lists") as error:
        read_trips(tmp_path / "a.json")
    assert error.value.options == (Option("layer", "raw"), Option("layer", "clean"))
    assert_same(read_trips(tmp_path / "a.json", layer="clean"), expected)


FIXES = list(ride(lat=-33.4, lon=-70.6).itertuples())


def stamp(fix):
    return fix.time.isoformat(timespec="milliseconds")


def e7(fix, lat="latitudeE7", lon="longitudeE7", wrap=False):
    return {name: round(value * 1e7) + wrap * 2**32 for name, value in ((lat, fix.lat), (lon, fix.lon))}


SPAN = {"startTime": stamp(FIXES[0]), "endTime": stamp(FIXES[-1])}
SEGMENT = {
    "startLocation": e7(FIXES[0]),
    "endLocation": e7(FIXES[-1]),
    "duration": {"startTimestamp": stamp(FIXES[0]), "endTimestamp": stamp(FIXES[-1])},
    "activityType": "IN_PASSENGER_VEHICLE",
    "waypointPath": {"waypoints": [{"latE7": 1, "lngE7": 2}]},
    "simplifiedRawPath": {
        "points": [e7(fix, "latE7", "lngE7") | {"timestamp": stamp(fix)} for fix in FIXES[1:-1]]
    },
}
SIGNALS = [{"position": {"LatLng": f"{fix.lat}°, {fix.lon}°", "timestamp": stamp(fix)}} for fix in FIXES]
GOOGLE = {
    "records": ({"locations": [e7(fix) | {"timestamp": stamp(fix), "accuracy": 9} for fix in FIXES]}, None),
    "old records": (
        {
            "locations": [
                e7(fix, wrap=True) | {"timestampMs": f"{fix.time.timestamp():.0f}000"} for fix in FIXES
            ]
        },
        None,
    ),
    "semantic": ({"timelineObjects": [{"placeVisit": {}}, {"activitySegment": SEGMENT}]}, "CAR"),
    "android": (
        {
            "semanticSegments": [
                SPAN
                | {
                    "timelinePath": [
                        {"point": f"{fix.lat}°, {fix.lon}°", "time": stamp(fix)} for fix in FIXES
                    ]
                },
                SPAN | {"activity": {"topCandidate": {"type": "CYCLING"}}},
            ],
            "rawSignals": SIGNALS,
        },
        "BIKE",
    ),
    "raw signals": ({"semanticSegments": [], "rawSignals": [{"wifiScan": {}}, *SIGNALS]}, None),
    "iphone": (
        [
            SPAN | {"visit": {"topCandidate": {"placeLocation": "geo:1,2"}}},
            SPAN | {"activity": {"topCandidate": {"type": "in bus"}}},
            SPAN
            | {
                "timelinePath": [
                    {
                        "point": f"geo:{fix.lat},{fix.lon}",
                        "durationMinutesOffsetFromStartTime": str(fix.Index),
                    }
                    for fix in FIXES
                ]
            },
        ],
        "BUS",
    ),
}


@pytest.mark.parametrize("name", GOOGLE)
def test_googles_files(tmp_path, name):
    document, mode = GOOGLE[name]
    (tmp_path / "a.json").write_text(json.dumps(document, indent=2, ensure_ascii=False))
    assert_same(read_trips(tmp_path / "a.json"), read_trips(ride(lat=-33.4, lon=-70.6, mode=mode)))


def test_timeline_points_in_one_minute_are_spread_over_it(tmp_path):
    path = [{"point": f"{fix.lat}°, {fix.lon}°", "time": stamp(FIXES[fix.Index // 2])} for fix in FIXES]
    (tmp_path / "a.json").write_text(json.dumps({"semanticSegments": [SPAN | {"timelinePath": path}]}))
    assert (read_trips(tmp_path / "a.json").time - START.timestamp()).tolist() == [0, 30, 60, 90, 120, 150]


def test_a_second_device_does_not_interrupt_the_first(tmp_path):
    at_home = [e7(FIXES[0]) | {"timestamp": stamp(fix), "deviceTag": 2} for fix in FIXES]
    moving = [one | {"deviceTag": -1} for one in GOOGLE["records"][0]["locations"]]
    (tmp_path / "a.json").write_text(json.dumps({"locations": at_home + moving}))
    assert read_trips(tmp_path / "a.json").lat.tolist() == [fix.lat for fix in FIXES]


def test_a_takeout_gives_each_trip_once(tmp_path):
    month = tmp_path / "Semantic Location History" / "2023" / "2023_FEBRUARY.json"
    month.parent.mkdir(parents=True)
    month.write_text(json.dumps(GOOGLE["semantic"][0]))
    (tmp_path / "Settings.json").write_text('{"deviceSettings": [{"deviceTag": 1}]}')
    assert sizes(read_trips(tmp_path)) == [6]
    (tmp_path / "Records.json").write_text(json.dumps(GOOGLE["records"][0]))
    assert sizes(read_trips(tmp_path)) == [6]
