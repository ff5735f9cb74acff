"""Public files as people really have them. They are not part of the project, so these may be skipped."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from files.rides import assert_same

from trajflow_core.errors import TrajFlowError
from trajflow_core.files import NoTripsError, prepare, read_trips

SHARED = Path(__file__).parents[3] / "shared"
FILES = SHARED / "files"
pytestmark = pytest.mark.skipif(not FILES.is_dir(), reason="needs ../shared")


@pytest.mark.parametrize(
    ("name", "fixes", "zone", "options"),
    [
        ("garmin_connect_run.gpx", 206, "America/New_York", {}),
        ("multi_segment.gpx", 1243, "America/New_York", {}),
        ("gx_track.kml", 23, "America/Chicago", {}),
        ("logger_nsew.CSV", 742, "America/Vancouver", {"date_order": "ymd", "stay_radius": 5}),
        ("movingpandas_geolife_small.gpkg", 5908, "Asia/Shanghai", {}),
        ("trackintel_positionfixes.csv", 1327, "Europe/Zurich", {}),
        ("trackintel_triplegs.csv", 6, "Europe/Zurich", {}),
        ("skmob_geolife.csv", 5000, "Asia/Shanghai", {"source_timezone": "UTC"}),
        ("porto_spreadsheet_ids.csv", 12823, "Europe/Lisbon", {}),
        ("kobe_logger_cr.csv", 707, "Asia/Tokyo", {}),
        (
            "rome_taxi_noheader.csv",
            2820,
            "Europe/Rome",
            {"date_order": "dmy", "columns": {"lat": 4, "lon": 5}},
        ),
        ("cabspotting_one_cab.txt", 3000, "America/Los_Angeles", {}),
        ("movebank.csv", 85, "America/New_York", {}),
        ("geolife_folder", 4900, "Asia/Shanghai", {}),
    ],
)
def test_every_fix_is_accounted_for(name, fixes, zone, options):
    trips, summary = prepare(FILES / name, **options)
    assert summary.fixes_read == len(trips.time) + summary.dropped.total() == fixes
    assert trips.timezone == zone


def test_what_is_special_about_each():
    run = read_trips(FILES / "garmin_connect_run.gpx")
    assert (run.lat[0], run.lon[0]) == pytest.approx((38.92747, -77.02016), abs=1e-5)
    assert run.departure[0] == pd.Timestamp("2012-10-24 23:29:40Z")
    assert_same(read_trips(FILES / "coordtimes.geojson"), read_trips(FILES / "multi_segment.gpx"))
    assert read_trips(FILES / "movingpandas_geolife_small.gpkg").table["trip_id"].tolist() == list("12345")
    assert len(read_trips(FILES / "porto_spreadsheet_ids.csv")) == 295
    assert read_trips(FILES / "skmob_geolife.csv", source_timezone="UTC").table["user_id"][0] == "001"
    assert prepare(FILES / "movebank.csv")[1].skipped["no position"] == 114
    with pytest.raises(NoTripsError, match=r"296 fixes read \(no time 291"):
        read_trips(FILES / "no_time.gpx")
    with pytest.raises(TrajFlowError, match="01-02-2014 is ambiguous") as error:
        read_trips(FILES / "rome_taxi_noheader.csv")
    assert {option.name for option in error.value.options} == {"date_order"}


@pytest.mark.parametrize("name", ["sf_cabs_train", "sf_cabs_test", "geolife_train", "geolife_test"])
def test_benchmark_trips_come_back_unchanged(name):
    path = SHARED / "data" / f"{name}.parquet"
    found, expected = read_trips(path).to_pandas(), pd.read_parquet(path)
    np.testing.assert_array_equal(found["trip_id"].astype("int64[pyarrow]"), expected["trip_id"])
    for column in ("mode", "time", "lat", "lon"):
        assert (found[column] == expected[column]).all()


@pytest.mark.parametrize(
    ("name", "counts", "first", "lat"),
    [
        ("folder_above_input/user=analyst/export/pings.parquet", (48, 6, 3), "+02:00", 52.48),
        ("spark_int96_new_york.parquet", (72, 6, 3), "-04:00", 40.7),
        ("hive_csv_id_in_folder", (72, 6, 3), "+02:00", 52.48),
        ("parquet_without_ending", (72, 6, 3), "+02:00", 52.48),
        ("spark_leftover_temporary", (72, 6, 3), "+02:00", 52.48),
        ("position_in_struct.parquet", (72, 6, 3), "+02:00", 52.48),
        ("json_lines.jsonl", (72, 6, 3), "+02:00", 52.48),
        ("json_array_of_fixes.json", (72, 6, 3), "+02:00", 52.48),
        ("gbk_header.csv", (72, 6, 3), "+08:00", 22.56),
        ("mds_route_in_csv.csv", (36, 6, 3), "-06:00", 39.7),
        ("mds_trips.json", (36, 6, 3), "-06:00", 39.7),
        ("workbook.xlsx", (72, 6, 3), "+02:00", 52.48),
        ("takeout_records.json", (24, 2, 1), "+02:00", 52.48),
        ("phone_timeline.json", (24, 2, 1), "+02:00", 52.48),
    ],
)
def test_layouts_of_warehouses_and_phones(name, counts, first, lat):
    trips, summary = prepare(SHARED / "misread" / name)
    assert (summary.fixes_read, summary.trips, summary.people) == counts
    assert (trips.departure[0].isoformat(), trips.lat[0]) == (f"2024-05-14T08:00:00{first}", lat)
