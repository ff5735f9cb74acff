import csv
import json
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import geopandas
import gpxpy
import movingpandas
import numpy as np
import pandas as pd
import pytest
import sumo_data
import trackintel
import xmlschema
from files.rides import START, assert_same, northward, two_rides

from trajflow_core.errors import TrajFlowError
from trajflow_core.files import check_output, read_trips, write_trips, writing
from trajflow_core.files.exports import text
from trajflow_core.files.exports.marks import metadata_in
from trajflow_core.preprocess.modes import INFERRED_MODES

ENDINGS = ["parquet", "csv", "csv.gz", "geoparquet", "gpkg", "geojson", "mf.json", "gpx"]
AWKWARD = ['=HYPERLINK("x"), <b>&amp;', "'+1 徒歩;\n]]> --"]


@pytest.fixture
def trips():
    return read_trips(two_rides())


@pytest.fixture
def written(trips, tmp_path):
    def write(name, trips=trips):
        write_trips(trips, tmp_path / name)
        return tmp_path / name

    return write


@pytest.mark.parametrize("ending", ENDINGS)
def test_every_format_comes_back_whole(trips, written, ending, monkeypatch):
    monkeypatch.setattr(text, "FIXES_AT_ONCE", 4)
    table = trips.table.assign(trip_id=AWKWARD, user_id=AWKWARD[::-1], on_atlas=[0.25, 0.875])
    time = np.round(trips.time + 0.123, 3)
    trips = replace(trips, table=table, time=time, lat=trips.lat + 1 / 3e5, notes={"use": "<private> & 私"})
    found = read_trips(written(f"trips.{ending}", trips))
    assert_same(found, trips)
    assert found.notes == ({} if "csv" in ending else trips.notes)


@pytest.mark.parametrize("ending", [ending for ending in ENDINGS if "csv" not in ending])
def test_own_files_are_not_cleaned_again(trips, written, ending):
    odd = northward([0, 9e4, 0, 9], [0, 1, 2, 9e4])
    time = odd["time"].map(pd.Timestamp.timestamp).to_numpy()
    fields = {"time": time, "lat": odd["lat"].to_numpy(), "lon": odd["lon"].to_numpy(), "timezone": "UTC"}
    trips = replace(trips.take([0]), offsets=np.array([0, 4]), **fields)
    assert_same(read_trips(written(f"trips.{ending}", trips)), trips)


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_pandas_reads_fixes(written, ending):
    path = written(f"trips.{ending}")
    fixes = pd.read_parquet(path) if ending == "parquet" else pd.read_csv(path, parse_dates=["time"])
    assert set(fixes.columns) == {"trip_id", "user_id", "mode", "time", "lat", "lon"}
    assert fixes["time"][0].isoformat() == "2023-02-16T08:00:00+09:00"


def test_no_csv_cell_is_a_formula(trips, written):
    path = written("trips.csv", replace(trips, table=trips.table.assign(trip_id=["=1+1", "@SUM(A1)"])))
    with path.open() as file:
        assert {row["trip_id"] for row in csv.DictReader(file)} == {"'=1+1", "'@SUM(A1)"}


@pytest.mark.filterwarnings("ignore:OGRGeoJSONReadRawPoint")
@pytest.mark.parametrize("ending", ["geoparquet", "gpkg", "geojson"])
def test_geopandas_reads_lines(trips, written, ending):
    lines = (geopandas.read_parquet if ending == "geoparquet" else geopandas.read_file)(
        written(f"a.{ending}")
    )
    assert lines["trip_id"].tolist() == ["007", "08"]
    np.testing.assert_array_equal(lines.get_coordinates(), np.column_stack([trips.lon, trips.lat]))
    assert lines.to_crs(32654).length.tolist() == pytest.approx([1500, 1500], rel=0.005)


def test_geojson_has_keplers_four_numbers(written):
    line = json.loads(written("a.geojson").read_text())["features"][0]["geometry"]
    assert (line["type"], line["coordinates"][0]) == ("LineString", [139.7, 35.6, 0, 1676502000])


def test_movingpandas_reads_mfjson(written):
    first, second = movingpandas.read_mf_json(written("a.mf.json"), traj_id_property="trip_id")
    assert (first.id, second.id, first.get_duration().total_seconds()) == ("007", "08", 300)
    assert first.get_start_location().coords[0] == (139.7, 35.6)
    assert pd.Timestamp(first.get_start_time(), tz="UTC") == START


def test_trackintel_reads_fixes_and_legs(written):
    fixes = trackintel.read_positionfixes_csv(
        written("a.csv"),
        columns={"time": "tracked_at", "lat": "latitude", "lon": "longitude"},
        index_col=None,
        crs=4326,
    )
    legs = trackintel.io.read_triplegs_gpd(geopandas.read_file(written("a.gpkg")), geom_col="geometry")
    assert (len(fixes), fixes["tracked_at"].iloc[0]) == (12, START)
    assert (len(legs), legs["finished_at"][0]) == (2, START + pd.Timedelta(minutes=5))


def test_gpxpy_reads_gpx(written):
    first, second = gpxpy.parse(written("a.gpx").read_text()).tracks
    assert (first.name, second.type, first.get_time_bounds().start_time) == ("007", "CAR", START)
    assert first.length_2d() == pytest.approx(1500, rel=0.005)


def test_sumo_trips_meet_sumos_schema_in_order_of_departure(trips, written):
    trips = replace(trips, table=trips.table.assign(trip_id=["a b", "a;b"]), notes={"use": "--like"})
    path = written("a.xml", trips.take([1, 0]))
    xmlschema.XMLSchema(Path(sumo_data.__path__[0], "data/xsd/routes_file.xsd"), allow="local").validate(path)
    first, second = (trip.attrib for trip in ElementTree.parse(path).iter("trip"))
    assert first == {
        "id": "a_b",
        "type": "BIKE",
        "depart": "28800",
        "fromLonLat": "139.7,35.6",
        "toLonLat": "139.7,35.61349",
    }
    assert (second["id"], second["depart"]) == ("a_b-2", "115200")


def test_format_overrides_the_ending(trips, tmp_path):
    write_trips(trips, tmp_path / "a.txt", "gpx")
    assert len(gpxpy.parse((tmp_path / "a.txt").read_text()).tracks) == 2


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.xlsx", {}, "format=..."),
        ("a.csv", {"format": "shape"}, "Unknown format"),
        ("", {}, "is a folder"),
        ("od.csv", {"period": 0}, "period=..."),
        ("a.od.csv", {"zones": "absent.gpkg"}, "no such file"),
    ],
)
def test_bad_outputs_are_refused_before_any_work(tmp_path, name, options, message):
    with pytest.raises(TrajFlowError, match=message):
        check_output(tmp_path / name, **options)


@pytest.mark.parametrize("ending", [*ENDINGS, "xml", "plans.xml", "od.csv", "omx"])
def test_inferred_modes_are_marked_in_every_format(trips, written, ending):
    path = written(f"a.{ending}", replace(trips, notes=INFERRED_MODES))
    assert metadata_in(path)["notes"] == INFERRED_MODES


def test_csv_has_its_marks_in_a_last_column(trips, written):
    path = written("a.csv", replace(trips, notes={"generated": "By hand.", **INFERRED_MODES}))
    assert set(pd.read_csv(path).iloc[:, -1]) == {"generated inferred_modes"}
    assert_same(read_trips(path), trips)


def test_what_is_not_sound_trips_is_refused(trips, tmp_path):
    for wrong, message in ((replace(trips, time=-trips.time), "times that rise"), (two_rides(), "DataFrame")):
        with pytest.raises(TrajFlowError, match=message):
            write_trips(wrong, tmp_path / "a.csv")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on the size of files")
@pytest.mark.parametrize("ending", [*ENDINGS, "xml", "plans.xml", "od.csv", "omx"])
@pytest.mark.parametrize("room", [0, 0.5, 0.97])
def test_a_full_disk_gets_a_message_and_keeps_the_old_file(trips, written, tmp_path, ending, room):
    import resource

    path = written(f"a.{ending}")
    before, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(TrajFlowError, match="was not written"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(room * len(before)), limits[1]))
        try:
            write_trips(trips, path, overwrite=True)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


def test_a_failed_write_leaves_the_old_file(written, tmp_path, monkeypatch):
    def fail(trips, path, metadata):
        path.write_text("half")
        raise OSError("disk full")

    before = written("a.csv").read_bytes()
    monkeypatch.setitem(writing.WRITERS, "csv", fail)
    with pytest.raises(TrajFlowError, match=r"a\.csv was not written: disk full"):
        written("a.csv")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
