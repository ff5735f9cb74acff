import json
import shutil

import geopandas
import movingpandas
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import trackintel
from files.rides import START, assert_same, ride, sizes, two_rides

from trajflow_core.errors import Option, TrajFlowError
from trajflow_core.files import prepare, read_trips

FIXES = [(row.lon, row.lat, row.time.tz_convert("UTC").isoformat()) for row in ride().itertuples()]
POINTS, TIMES = [[lon, lat] for lon, lat, _ in FIXES], [time for *_, time in FIXES]


def points(fixes):
    geometry = geopandas.points_from_xy(fixes["lon"], fixes["lat"])
    return geopandas.GeoDataFrame(fixes.drop(columns=["lat", "lon"]), geometry=geometry, crs=4326)


def feature(shape, coordinates, **properties):
    return {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": shape, "coordinates": coordinates},
    }


def collection(*features):
    return json.dumps({"type": "FeatureCollection", "features": features})


def each(layout):
    return "".join(layout.format(lon=lon, lat=lat, time=time) for lon, lat, time in FIXES)


KML = '<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2">{}</kml>'
ONE_RIDE = {
    "track.gpx": '<gpx xmlns="http://www.topografix.com/GPX/1/0"><wpt lat="1" lon="2"/><trk><trkseg>'
    + each('<trkpt lat="{lat}" lon="{lon}"><time>{time}</time></trkpt>')
    + "</trkseg></trk></gpx>",
    "waypoints.gpx": "<gpx>" + each('<wpt lat="{lat}" lon="{lon}"><time>{time}</time></wpt>') + "</gpx>",
    "track.kml": KML.format(
        f"<Placemark><gx:Track>{each('<when>{time}</when>')}{each('<gx:coord>{lon} {lat} 0</gx:coord>')}"
        "</gx:Track></Placemark>"
    ),
    "points.kml": KML.format(
        each(
            "<Placemark><TimeStamp><when>{time}</when></TimeStamp>"
            "<Point><coordinates>{lon},{lat}</coordinates></Point></Placemark>"
        )
    ),
    "line.geojson": collection(feature("LineString", POINTS, coordTimes=TIMES), feature("Point", [1, 2])),
    "multi.geojson": collection(
        feature("MultiLineString", [POINTS], coordinateProperties={"times": [TIMES]})
    ),
    "kepler.json": collection(
        feature("LineString", [[lon, lat, 0, pd.Timestamp(time).timestamp()] for lon, lat, time in FIXES])
    ),
    "points.geojson": collection(*(feature("Point", [lon, lat], Time=time) for lon, lat, time in FIXES)),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ONE_RIDE)
def test_track_formats(tmp_path, name, encoding):
    (tmp_path / name).write_text(ONE_RIDE[name], encoding)
    assert_same(read_trips(tmp_path / name), read_trips(ride()))


def test_gpx_in_shift_jis(tmp_path):
    text = ONE_RIDE["track.gpx"].replace("<trk>", "<trk><type>徒歩</type>")
    (tmp_path / "a.gpx").write_text('<?xml version="1.0" encoding="Shift_JIS"?>' + text, "cp932")
    assert read_trips(tmp_path / "a.gpx").table["mode"].tolist() == ["徒歩"]


@pytest.mark.parametrize(("declared", "encoding"), [("windows-1251", "cp1251"), ("utf-16", "utf-8")])
def test_xml_declares_its_encoding(tmp_path, declared, encoding):
    text = ONE_RIDE["track.gpx"].replace("<trk>", "<trk><type>ПЕШКОМ</type>")
    (tmp_path / "a.gpx").write_text(f'<?xml version="1.0" encoding="{declared}"?>' + text, encoding)
    assert read_trips(tmp_path / "a.gpx").table["mode"].tolist() == ["ПЕШКОМ"]


@pytest.mark.parametrize(
    ("mode", "encoding", "way"),
    [("ПЕШКОМ", "cp1251", "declared"), ("ПЕШКОМ", "cp1251", "named")]
    + [
        (mode, encoding, "guessed")
        for mode, encoding in (("徒歩", "cp932"), ("徒歩", "utf-8"), ("VÉLO", "cp1252"))
    ],
)
def test_a_shapefiles_encoding(tmp_path, mode, encoding, way):
    points(ride(mode=mode).astype({"time": "str"})).to_file(tmp_path / "a.shp", encoding=encoding)
    if way != "declared":
        (tmp_path / "a.cpg").unlink()
    trips = read_trips(tmp_path / "a.shp", encoding=encoding if way == "named" else None)
    assert trips.table["mode"].tolist() == [mode]


def test_gpx_times_with_no_zone_are_utc(tmp_path):
    (tmp_path / "a.gpx").write_text(ONE_RIDE["track.gpx"].replace("+00:00", ""))
    assert read_trips(tmp_path / "a.gpx").departure[0] == START


def test_gpx_times_that_are_really_local_are_noticed(tmp_path):
    for day in range(1, 7):  # at 17:00, which in Tokyo would be 02:00 if it were UTC
        text = ONE_RIDE["track.gpx"].replace("+00:00", "").replace("-15T23", f"-0{day}T17")
        (tmp_path / f"{day}.gpx").write_text(text)
    with pytest.raises(TrajFlowError) as error:
        read_trips(tmp_path)
    assert {option.name for option in error.value.options} == {"source_timezone"}
    assert set(read_trips(tmp_path, source_timezone="Asia/Tokyo").departure.hour) == {17}


@pytest.mark.parametrize(("writer", "zone"), [("spark", "UTC"), ("arrow", "Asia/Tokyo"), ("arrow", None)])
def test_int96_times_keep_their_instants(tmp_path, writer, zone):
    rows = ride().assign(time=lambda rows: rows["time"].dt.tz_convert(zone or START.tz))
    if not zone:
        rows["time"] = rows["time"].dt.tz_localize(None)
    options = {"use_deprecated_int96_timestamps": True, "store_schema": writer == "arrow"}
    pyarrow.parquet.write_table(pa.table(rows), tmp_path / "a.parquet", **options)
    assert_same(read_trips(tmp_path / "a.parquet"), read_trips(ride()))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def cells(rows):
    return [list(rows.columns), *rows.assign(time=rows["time"].dt.tz_localize(None)).to_numpy().tolist()]


def test_a_workbook_is_read_from_the_sheet_that_holds_fixes(tmp_path):
    midnight = ride(start=START.normalize(), user_id=356938035643809, mode="bus")
    sheets = {"Notes": [["name", "age"], ["Aki", 30]], "Log": [["Survey"], [], *cells(midnight)]}
    assert_same(read_trips(workbook(tmp_path / "a.xlsx", **sheets)), read_trips(midnight))


def test_several_sheets_of_fixes_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", one=cells(ride()), two=cells(two_rides()))
    with pytest.raises(TrajFlowError, match="several sheets") as error:
        read_trips(path)
    assert error.value.options == (Option("layer", "one"), Option("layer", "two"))
    assert_same(read_trips(path, layer="two"), read_trips(two_rides()))


def test_swapped_geometry_can_be_put_right(tmp_path):
    path = tmp_path / "a.geojson"
    path.write_text(collection(feature("LineString", [point[::-1] for point in POINTS], times=TIMES)))
    with pytest.raises(TrajFlowError, match="swapped") as error:
        read_trips(path)
    assert error.value.options[0][:2] == ("columns", {"lat": "geometry.x", "lon": "geometry.y"})
    assert_same(read_trips(path, columns=error.value.options[0].value), read_trips(ride()))


@pytest.mark.parametrize("name", ["a.gpkg", "a.parquet", "a.geojson", "a.shp", None])
def test_a_declared_crs_is_converted(tmp_path, name):
    source = frame = points(two_rides().astype({"time": "str"})).to_crs(6677)
    if name:
        source = tmp_path / name
        (frame.to_parquet if name.endswith("parquet") else frame.to_file)(source)
    trips = read_trips(source)
    np.testing.assert_allclose([trips.lat, trips.lon], two_rides()[["lat", "lon"]].T, atol=1e-8, rtol=0)
    assert (trips.table["trip_id"].tolist(), trips.departure[0]) == (["007", "08"], START)


def test_several_layers_need_a_choice(tmp_path):
    for layer, fixes in (("one", ride()), ("two", two_rides())):
        points(fixes).to_file(tmp_path / "a.gpkg", layer=layer)
    with pytest.raises(TrajFlowError, match="several layers") as error:
        read_trips(tmp_path / "a.gpkg")
    assert error.value.options == (Option("layer", "one"), Option("layer", "two"))
    assert len(read_trips(tmp_path / "a.gpkg", layer="two")) == 2


def test_long_ids_with_gaps_keep_their_digits(tmp_path):
    ride(trip_id=pd.array([2**60 + 1] * 5 + [None], dtype="Int64")).to_parquet(tmp_path / "a.parquet")
    assert read_trips(tmp_path / "a.parquet").table["trip_id"].tolist() == [str(2**60 + 1)]


def test_other_libraries_objects():
    expected = read_trips(two_rides())
    frame = points(two_rides())
    assert_same(read_trips(movingpandas.TrajectoryCollection(frame, "trip_id", t="time")), expected)
    assert_same(read_trips(trackintel.Positionfixes(frame.rename(columns={"time": "tracked_at"}))), expected)
    legs = read_trips(trackintel.Triplegs(expected.to_geopandas()))
    np.testing.assert_allclose(legs.time, expected.time, atol=0.1, rtol=0)
    assert read_trips(expected) is expected


def in_utc():
    frame = points(two_rides().rename(columns={"user_id": "rider"}))
    frame["time"] = frame["time"].dt.tz_convert("UTC")
    return movingpandas.TrajectoryCollection(frame, "trip_id", obj_id_col="rider", t="time")


@pytest.mark.filterwarnings("ignore:Time zone information dropped")
def test_part_of_a_trajectory_keeps_its_instants_and_its_person():
    assert_same(read_trips(in_utc()), read_trips(two_rides()))
    whole = in_utc().trajectories[0]
    part = read_trips(whole.get_segment_between(whole.df.index[1], whole.df.index[4]))
    assert (part.departure[0], part.table["user_id"][0]) == (START + pd.Timedelta(minutes=1), "001")


@pytest.mark.filterwarnings("ignore:Time zone information dropped")
def test_a_split_that_forgot_its_zone_asks_for_it():
    split = movingpandas.ObservationGapSplitter(in_utc()).split(gap=pd.Timedelta(hours=1))
    with pytest.raises(TrajFlowError, match="forgot its time zone") as error:
        read_trips(split)
    assert [option.name for option in error.value.options] == ["source_timezone"]
    assert read_trips(split, source_timezone="UTC").departure[0] == START


def test_a_folder_joins_one_persons_files_and_names_what_it_passed_over(tmp_path):
    fixes = ride(user_id="a")
    fixes[:3].to_csv(tmp_path / "1.csv")
    fixes[3:].to_parquet(tmp_path / "2.parquet")
    (tmp_path / "people.csv").write_text("name,age\nAki,30\n")
    (tmp_path / "._1.csv").write_bytes(b"\0\5")
    trips, summary = prepare(tmp_path)
    assert sizes(trips) == [6]
    assert "passed over: people.csv." in str(summary)


def test_files_without_people_are_kept_apart(tmp_path):
    for name, lon in (("a", 139.7), ("b", 139.9)):
        ride(lon=lon, trip_id=1).to_csv(tmp_path / f"{name}.csv")
    trips = read_trips([tmp_path / "a.csv", tmp_path / "b.csv", tmp_path / "a.csv"])
    assert trips.table["trip_id"].tolist() == ["1", "1-2"]


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_geolife(tmp_path, packing):
    person = tmp_path / "geolife" / "Data" / "010"
    (person / "Trajectory").mkdir(parents=True)
    rows = [f"{39.9 + at / 500},116.3,0,0,0,2008-04-02,01:{at:02}:00\r\n" for at in range(12)]
    (person / "Trajectory" / "1.plt").write_text("preamble\r\n" * 6 + "".join(rows))
    (person / "Trajectory" / "2.plt").write_text("preamble\r\n" * 6)
    (person / "labels.txt").write_text(
        "Start Time\tEnd Time\tTransportation Mode\n2008/04/02 01:03:00\t2008/04/02 01:07:00\tbus\n"
    )
    source = tmp_path / "geolife"
    trips = read_trips(shutil.make_archive(tmp_path / "packed", packing, source) if packing else source)
    assert (trips.table["mode"].tolist(), sizes(trips)) == (["UNKNOWN", "BUS", "UNKNOWN"], [3, 5, 4])
    assert (trips.departure[0].isoformat(), trips.table["user_id"][0]) == ("2008-04-02T09:00:00+08:00", "010")


@pytest.mark.parametrize("ending", ["", "\n"])
def test_geolife_labels_with_only_a_header_lose_no_fix(tmp_path, ending):
    (tmp_path / "007" / "Trajectory").mkdir(parents=True)
    track = "\n" * 6 + "".join(f"39.9{at},116.3,0,0,0,2008-04-02,01:0{at}:00\n" for at in range(3))
    (tmp_path / "007" / "Trajectory" / "1.plt").write_text(track)
    (tmp_path / "007" / "labels.txt").write_text("Start Time\tEnd Time\tTransportation Mode" + ending)
    assert sizes(read_trips(tmp_path)) == [3]
