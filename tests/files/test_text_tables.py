import bz2
import gzip
import unicodedata
import zipfile

import numpy as np
import pandas as pd
import pyproj
import pytest
from files.rides import START, assert_same, ride, sizes, two_rides

from trajflow_core.data import limits
from trajflow_core.errors import Option, TrajFlowError
from trajflow_core.files import prepare, read_trips
from trajflow_core.files.options import ReadingOptions
from trajflow_core.files.sources.delimited import read_delimited
from trajflow_core.files.sources.formats import header_test

CLEAN = two_rides().to_csv(index=False, lineterminator="\n")
HEADER, BODY = CLEAN.split("\n", 1)
JAPANESE = "トリップID,ユーザーID,移動手段,日時,緯度,経度\n" + BODY


@pytest.fixture
def saved(tmp_path):
    def save(content, name="log.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def cures(source, message, **options):
    """The options of the error that reading raises."""
    with pytest.raises(TrajFlowError, match=message) as error:
        read_trips(source, **options)
    return [Option(option.name, option.value) for option in error.value.options]


def test_own_columns_give_known_trips(saved):
    trips = read_trips(saved(CLEAN))
    assert trips.table.to_dict("list") == {
        "trip_id": ["007", "08"],
        "mode": ["BIKE", "CAR"],
        "user_id": ["001", "002"],
    }
    assert (trips.timezone, trips.time[0], trips.lat[1]) == ("Asia/Tokyo", 1676502000, 35.602698)


SAVED_AS = {
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces after commas": CLEAN.replace(",", ", "),
    "bare CR": CLEAN.replace("\n", "\r"),
    "title": "Survey, 2023\n\n" + CLEAN,
    "position in the title": "Latitude,35.6,Longitude,139.7\n" + CLEAN,
    "aligned with spaces": " " + CLEAN.replace(" ", "T").replace(",", "   "),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,\n  \n"),
    "separator after data only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "last cell left out": HEADER + ",note\n" + BODY.replace("\n", ",hello\n", 3),
    "usual names": "Trip ID,UID,Travel Mode,Timestamp,Latitude (deg),LNG\n" + BODY,
    "mode case": CLEAN.replace("BIKE", "bike", 2),
    "BOM": CLEAN.encode("utf-8-sig"),
    "Western text elsewhere": (HEADER + ",place\n" + BODY.replace("\n", ",Zürich café\n")).encode("cp1252"),
    "UTF-16": JAPANESE.replace(",", "\t").encode("utf-16"),
    "Shift-JIS": JAPANESE.encode("cp932"),
    "German in Windows-1252": CLEAN.replace("lat,lon", "Breitengrad,Längengrad").encode("cp1252"),
    "GBK": CLEAN.replace("time,lat,lon", "时间,纬度,经度").encode("gbk"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-le"),
    "Hive's separator": CLEAN.replace(",", "\x01"),
    "little Shift-JIS": CLEAN.replace("lat,lon", "緯度,経度").encode("cp932"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_the_way_a_file_was_saved_changes_nothing(saved, way):
    assert_same(read_trips(saved(SAVED_AS[way])), read_trips(two_rides()))


@pytest.mark.parametrize(
    ("mode", "encoding"),
    [
        ("徒歩", "cp932"),
        ("バス", "cp932"),
        ("自転車", "cp932"),
        ("步行", "gbk"),
        ("Fahrräder", "cp1252"),
        ("自転車", "utf-8"),
        ("VÉLO", "utf-8"),
        ("marché", "cp1252"),
        ("ПЕШКОМ", "utf-8"),
    ],
)
def test_a_rare_word_far_down_the_file_is_decoded(saved, mode, encoding):
    expected = unicodedata.normalize("NFKC", mode).upper()
    fixes = pd.concat([ride(3000, trip_id=1, mode="CAR"), ride(2, trip_id=2, mode=mode)])
    assert read_trips(saved(fixes.to_csv().encode(encoding))).table["mode"].tolist() == ["CAR", expected]


@pytest.mark.parametrize(("mode", "encoding"), [("ПЕШКОМ", "cp1251"), ("도보", "cp949"), ("ﾊﾞｽ", "Shift_JIS")])
def test_a_guessed_code_page_is_told_and_a_named_one_wins(saved, mode, encoding):
    path = saved(CLEAN.replace("BIKE", mode).encode(encoding))
    trips, summary = prepare(path, encoding=encoding)
    assert trips.table["mode"][0] == unicodedata.normalize("NFKC", mode)
    for account, guessed in ((summary, False), (prepare(path)[1], True)):
        assert any(option.name == "encoding" for one in account.remarks for option in one.options) == guessed


@pytest.mark.parametrize(("encoding", "message"), [("utf-8", "not text in utf-8"), ("klingon", "Unknown")])
def test_a_wrong_encoding_is_named(saved, encoding, message):
    with pytest.raises(TrajFlowError, match=rf"log\.csv: .*{message}") as error:
        read_trips(saved(JAPANESE.encode("cp932")), encoding=encoding)
    assert [option.name for option in error.value.options] == ["encoding"]


@pytest.mark.parametrize(
    ("lines", "names", "rows"),
    [
        (["1;2024-05-14 08:00:00+02;POINT(41.87 12.47)"] * 3, "1 2 3", 3),
        (["7,418700000,124700000,1715666400"] * 3, "1 2 3 4", 3),
        (["7,,,,08:00:00", *["7,41.87,12.47,5,08:00:30"] * 3], "1 2 3 4 5", 4),
        (["7,41.87,12.47,08:00:00", *["7,41.87,12.47,08:00:30,5"] * 3], "1 2 3 4 5", 4),
        (["7,NA,NA,NA", *["7,41.87,12.47,08:00:30"] * 3], "1 2 3 4", 4),
        (["Cab log", *["7,41.87,12.47,08:00:30"] * 3], "1 2 3 4", 3),
        (["wer,nord,ost,wann", *["7,41.87,12.47,08:00:30,"] * 3], "wer nord ost wann #5", 3),
        (["who,shape", *['a,"{""geometry"": {""type"": ""Point""}, ""time"": 1}"'] * 3], "who shape", 3),
    ],
)
def test_no_row_is_lost_to_the_header(saved, lines, names, rows):
    table = read_delimited(saved("\n".join(lines)), header_test(ReadingOptions())).whole()
    assert (list(table.rows.columns), len(table.rows)) == (names.split(), rows)


def test_accents_are_one_spelling(saved):
    text = CLEAN.replace("BIKE", "ve\u0301lo", 1).replace("BIKE", "vélo")
    assert read_trips(saved(text)).table["mode"][0] == "VÉLO"


@pytest.mark.parametrize(("name", "pack"), [("a.csv.gz", gzip.compress), ("a.TSV.bz2", bz2.compress)])
def test_compressed(saved, name, pack):
    assert_same(read_trips(saved(pack(CLEAN.encode()), name)), read_trips(two_rides()))


def test_the_papers_layout_keeps_moves_only(saved):
    rows = [
        "a,1,STAY,STAY,2023/2/6 0:00,35.9497,139.5576",
        "a,1,STAY,STAY,2023/2/6 0:15,35.9497,139.5576",
        "a,2,MOVE,TRAIN,2023/2/6 0:36,35.9497,139.5576",
        "a,2,MOVE,TRAIN,2023/2/6 0:50,35.8497,139.5576",
        "b,2,MOVE,WALK,2023/2/6 0:59,35.7236,139.4598",
        "b,2,MOVE,WALK,2023/2/6 1:09,35.7286,139.4598",
    ]
    trips, summary = prepare(saved("uid,segment_id,trans_mode1,trans_mode2,time,lat,lon\n" + "\n".join(rows)))
    assert trips.table.to_numpy().tolist() == [["2", "TRAIN", "a"], ["2-2", "WALK", "b"]]
    assert trips.departure[0].isoformat() == "2023-02-06T00:36:00+09:00"
    assert +summary.dropped == {"stay": 2}


def test_each_polyline_row_is_a_trip(saved):
    line = '"[[-8.61,41.14],[-8.611,41.141],[-8.612,41.142]]"'
    rows = [f"1E+18,5,1372636858,{line}", f"1E+18,5,1372636958,{line}", "2,6,1372636858,[]"]
    text = "\n".join(["TRIP_ID,TAXI_ID,TIMESTAMP,POLYLINE", *rows])
    trips, summary = prepare(saved(text))
    assert trips.time[:4].tolist() == [1372636858, 1372636873, 1372636888, 1372636958]
    assert (sizes(trips), trips.lat[0], +summary.skipped) == ([3, 3], 41.14, {"no position": 1})


def test_lines_with_a_start_and_an_end_are_timed_by_distance(saved):
    text = "id;started_at;finished_at;geom\n"
    text += "4;2015-11-27T08:00Z;2015-11-27T08:40Z;LINESTRING (8 47, 8 47.01, 8 47.04)"
    trips = read_trips(saved(text))
    assert trips.time - trips.time[0] == pytest.approx([0, 600, 2400])
    assert trips.table["trip_id"][0] == "4"


@pytest.mark.parametrize(
    "position",
    [
        "lat,lon|33.5S,70.6{}W",
        "lat,lon|S 33°30',W70.6{}",
        "lat,N/S,lon,E/W|33.5,S,70.6{},W",
        "lat,lon|-33.5,289.{}",
    ],
)
def test_hemispheres(saved, position):
    header, row = position.split("|")
    ends = (40, 39) if "289" in row else (0, 1)
    text = f"trip,time,{header}\n" + "".join(
        f"1,{1600000000 + 60 * at},{row.format(end)}\n" for at, end in enumerate(ends)
    )
    trips = read_trips(saved(text))
    assert [*trips.lat, *trips.lon] == pytest.approx([-33.5, -33.5, -70.6, -70.61])


def test_no_header_is_read_where_only_one_reading_fits(saved):
    text = "".join(f"139.7000 {35.6 + at / 100:.4f} 0 {1676502000 + 60 * at}\n" for at in range(4))
    assert read_trips(saved(text, "cab.txt")).lat.tolist() == [35.6, 35.61, 35.62, 35.63]


def test_no_header_asks_where_two_fit(saved):
    path = saved("".join(f"361,01-02-2014,10:0{at}:00,41.9{at}22,12.4873\n" for at in range(4)))
    assert Option("date_order", "dmy") in cures(path, "01-02-2014 is ambiguous")
    assert Option("columns", {"lat": "4", "lon": "5"}) in cures(path, "no header", date_order="dmy")
    trips = read_trips(path, date_order="dmy", columns={"lat": 4, "lon": 5, "user_id": 1})
    assert (trips.departure[0].isoformat(), trips.table["user_id"][0]) == ("2014-02-01T10:00:00+01:00", "361")


def test_unusual_names_are_listed_and_can_be_given(saved):
    path = saved("Export\n" + CLEAN.replace("lat,lon", "Nord,Ost"))
    assert cures(path, "Nord, Ost") == [Option("columns", {"lat": "NAME", "lon": "NAME"})]
    assert_same(read_trips(path, columns={"lat": "nord", "lon": "Ost"}), read_trips(two_rides()))


@pytest.mark.parametrize(("lat", "lon"), [(35.6, 139.7), (41.15, -8.61), (40.7, -73.99)])
def test_swapped_columns_are_named_with_their_remedy(lat, lon):
    fixes = ride(lat=lat, lon=lon).rename(columns={"lat": "lon", "lon": "lat"})
    assert Option("columns", {"lat": "lon", "lon": "lat"}) in cures(fixes, "swapped")
    assert read_trips(fixes, columns={"lat": "lon", "lon": "lat"}).lat[0] == lat


def test_metres_need_a_crs():
    fixes = ride()
    x, y = pyproj.Transformer.from_crs(4326, 32654, always_xy=True).transform(fixes["lon"], fixes["lat"])
    metres = pd.DataFrame({"time": fixes["time"], "x": x, "y": y})
    assert Option("crs") in cures(metres, "not a latitude and a longitude")
    with pytest.raises(TrajFlowError, match="northing"):
        read_trips(metres, crs="EPSG:6677")
    np.testing.assert_allclose(read_trips(metres, crs="EPSG:32654").lat, fixes["lat"], atol=1e-9)


def test_unreadable_rows_are_counted(saved):
    text = CLEAN + f"08,002,CAR,{START},n/a,139.7\n08,002,CAR,soon,35.6,139.7\n1,2,3,4,5,6,7\n"
    _, summary = prepare(saved(text))
    assert +summary.skipped == {"no position": 1, "more cells than the header": 1}
    assert (summary.fixes_read, summary.fixes_kept, +summary.dropped) == (13, 12, {"no time": 1})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", HEADER, "no rows"),
        ("a.csv", CLEAN.replace("BIKE", '"BIKE', 1), "quote in row 2"),
        ("a.csv", "lat,lon\n35.1,139.1\n", "Found no times"),
        ("a.csv", bytes(range(256)) * 9, "a.csv"),
        ("a.xlsx", "PK", "Cannot be read"),
        ("a.pdf", "%PDF", "Save it as"),
        ("a.jsonl", '{"lat": 1}\n{lat\n{lat\n', "not valid JSON at line 2"),
        ("a.parquet", CLEAN, "Cannot be read"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:60], "Cannot be read"),
        ("a.gpkg", "<OGRVRTDataSource/>", "not a .gpkg"),
        ("a.gpx", "<gpx><trk>", "Cannot be read"),
        ("a.geojson", '{"features": [1,]}', "not valid JSON"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "bytes",
)
def test_damaged_files_get_a_message(saved, name, content, message):
    with pytest.raises(TrajFlowError, match=message):
        read_trips(saved(content, name))


@pytest.mark.parametrize("rows_before", [0, 50])
def test_limit_on_line_length(saved, monkeypatch, rows_before):
    monkeypatch.setattr(limits, "LINE_BYTES", 10_000)
    with pytest.raises(TrajFlowError, match="line is longer than the limit"):
        read_trips(saved(CLEAN + BODY * rows_before + "x" * 50_000 + "\n"))


def test_limit_on_unpacked_size(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", "0" * 10**6)
    for path in (tmp_path / "a.zip", saved(gzip.compress(b"0" * 10**6), "a.csv.gz")):
        with pytest.raises(TrajFlowError, match="unpacks to more than the limit"):
            read_trips(path)


def test_limit_on_fixes_per_trip(monkeypatch):
    monkeypatch.setattr(limits, "FIXES_PER_TRIP", 5)
    with pytest.raises(TrajFlowError, match="6 fixes, past the limit"):
        read_trips(ride())
