from datetime import datetime, time, timedelta

import geopandas
import numpy as np
import openpyxl
import pandas as pd
import pytest
import shapely
from files.rides import START, two_rides

from trajflow_core.errors import TrajFlowError
from trajflow_core.files import (
    journey_request,
    parse_departure,
    read_od_matrix,
    read_requests,
    read_trips,
    write_trips,
)
from trajflow_core.files.demand import mesh

ENDS = "origin_lat,origin_lon,destination_lat,destination_lon"
WAY = "35.6,139.7,35.7,139.8"


@pytest.fixture
def saved(tmp_path):
    def save(*lines):
        (tmp_path / "a.csv").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / "a.csv"

    return save


@pytest.fixture(params=["zones.gpkg", "zones.geojson", "zones.parquet"])
def zones(tmp_path, request):
    boxes = [shapely.box(139.6, 35.5, 139.75, 35.61), shapely.box(139.6, 35.61, 139.75, 35.7)]
    frame = geopandas.GeoDataFrame(
        {"area": [1.5, 2.5], "Name": ["=South", "北"], "code": ["01", "02"]}, geometry=boxes
    )
    frame, path = frame.set_crs(4326).to_crs(3857), tmp_path / request.param
    (frame.to_parquet if path.suffix == ".parquet" else frame.to_file)(path)
    return path


def test_tokyo_towers_mesh_codes():
    codes = [mesh.codes_at([35.658581], [139.745433], level)[0] for level in mesh.LEVELS]
    assert codes == ["5339", "533935", "53393599", "533935992", "5339359921", "53393599212"]
    assert mesh.bounds_of("53393599") == pytest.approx((139.7375, 35.658333, 139.75, 35.666667))


@pytest.mark.parametrize("level", mesh.LEVELS)
def test_a_point_lies_in_its_own_square(level):
    lat, lon = np.random.default_rng(level).uniform([2, 122], [46, 154], (100, 2)).T
    west, south, east, north = np.transpose([mesh.bounds_of(code) for code in mesh.codes_at(lat, lon, level)])
    assert ((south <= lat) & (lat < north) & (west <= lon) & (lon < east)).all()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("08:30", {"from_hour": 8.5, "to_hour": 8.5}),
        ("8:30 pm", {"from_hour": 20.5, "to_hour": 20.5}),
        ("22:00-02:00", {"from_hour": 22, "to_hour": 2}),
        ("2023-02-16 08:00", {"depart": START.timestamp()}),
        *((text, {"from_hour": 9, "to_hour": 9}) for text in ("9", "9am", "9 a.m.", "0900", "9時", "0.375")),
        *((text, {"from_hour": 21.5, "to_hour": 21.5}) for text in ("2130", "21h30", "9.30pm", "午後9:30")),
        *((text, {"from_hour": 16, "to_hour": 18}) for text in ("4-6pm", "1600-1800", "16:00 to 18:00")),
        ("11-1pm", {"from_hour": 11, "to_hour": 13}),
        ("7.5-9", {"from_hour": 7.5, "to_hour": 9}),
        ("25:00", {"from_hour": 25, "to_hour": 25}),
        ("1 day, 1:00:00", {"from_hour": 25, "to_hour": 25}),
        ("23:00-25:00", {"from_hour": 23, "to_hour": 25}),
        *(
            (text, {"date": pd.Timestamp("2024-04-06"), "from_hour": 7, "to_hour": 9})
            for text in ("2024-04-06 07:00-09:00", "2024/4/6 7-9", "6 Apr 2024 7am - 9am", "20240406 7~9")
        ),
        ("2024-04-06 22:00-02:00", {"date": pd.Timestamp("2024-04-06"), "from_hour": 22, "to_hour": 2}),
        *(
            (text, {"depart": START.timestamp()})
            for text in (
                "2023-02-15T23:00Z",
                "2023-02-15 18:00:00-05:00",
                "2023-02-15T15:00-08:00",
                "2023-02-16 08:00+09:00",
                "2023-02-15 32:00",
                "2023-02-16 8am",
                "2023年2月16日8時00分",
                "20230216T080000",
                "44973.333333",
                "1676502000",
                "1676502000000",
            )
        ),
    ],
)
def test_departures(text, expected):
    assert parse_departure(text, "Asia/Tokyo") == expected


@pytest.mark.parametrize(
    "text",
    [
        "soon",
        "2023-02-16",
        "44973",
        "8:75",
        "830",
        "8.30",
        "7.30-9",
        "",
        "2300-01-01 08:00",
        "2023-02-30 7-9",
        "2024-04-06 07:00-09:00 JST",
        "2024-04-06 22:00 - 2024-04-07 02:00",
    ],
)
def test_unclear_departures_are_refused(text):
    with pytest.raises(TrajFlowError, match="like 08:30"):
        parse_departure(text, "Asia/Tokyo")


def test_a_span_that_may_be_an_offset_is_refused():
    assert parse_departure("2024-04-06T22:00-04:00", "America/New_York") == {"depart": 1712455200}
    for text, zone in (
        ("2024-04-06 22:00-04:00", "America/New_York"),
        ("2024-04-06T07:00-09:00", "UTC"),
        ("2024-04-06 18:00-07:00", "UTC"),
    ):
        with pytest.raises(TrajFlowError, match="may be a span"):
            parse_departure(text, zone)


@pytest.fixture
def read(saved):
    def table(header, *cells):
        return read_requests(saved(f"{ENDS},{header}", *(f"{WAY},{cell}" for cell in cells)), "UTC").table

    return table


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        *((f"duration{unit}", 5400) for unit in (" (secs)", " [s]", "_s", "Seconds", "_in_seconds")),
        *((f"duration{unit}", 1.5) for unit in (" (hr)", " (Hours)", "_h")),
        *((header, 90) for header in ("duration", "minutes", "duration_min", "所要時間\uff08分\uff09")),
        *(("duration", cell) for cell in ("1:30:00", "5400 s", "1.5h", "0 days 01:30:00")),
        ("duration (ms)", 5400000),
        ("duration (hh:mm)", "1:30"),
    ],
)
def test_durations_in_any_unit(read, header, cell):
    assert read(header, cell)["duration"].tolist() == [5400]


@pytest.mark.parametrize(
    ("header", "cells", "message"),
    [
        ("duration (fortnights)", ["1"], "unknown unit"),
        ("duration_wk", ["1"], "unknown unit"),
        ("duration", ["1:30"], "Row 2: duration is '1:30'"),
        ("depart", ["900", "15"], "Row 3: depart is '15'"),
        ("depart (UTC)", ["09:00"], "Row 2.*UTC"),
        ("start", ["08:00", "09:00", "9:99"], "Row 4: start is '9:99'"),
        ("date", ["2300-01-01"], "Row 2: date is"),
    ],
)
def test_unclear_times_are_refused(read, header, cells, message):
    with pytest.raises(TrajFlowError, match=message):
        read(header, *cells)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("start", ["09:00", "17:30"]),
        ("Start", ["9", "1730"]),
        ("start,end", ["9am,10am", "5:30 pm,6pm"]),
        ("depart", ["900", "1730"]),
        ("depart", ["0.375", "0.729166667"]),
        ("depart (min)", ["540", "1050"]),
        ("depart (s)", ["32400", "63000"]),
        ("from,to", ["09:00,09:00", "17:30,17:30"]),
    ],
)
def test_columns_of_times(read, header, cells):
    table = read(header, *cells)
    assert table["from_hour"].tolist() == table["to_hour"].tolist() == [9, 17.5]


def test_start_holds_zones_or_times_as_its_cells_show(saved):
    assert read_requests(saved("start,end", "5339,5340"), "UTC").table["origin_zone"][0] == "5339"
    table = read_od_matrix(saved("start,end,origin,destination,count", "7,9,5339,5340,1")).table
    assert table.loc[0, ["origin_zone", "from_hour", "to_hour"]].tolist() == ["5339", 7, 9]
    requests = read_requests(saved(f"{ENDS},from,to", f"{WAY},3,7"), "UTC")
    assert requests.table["from_hour"].isna().all() and "from, to" in requests.advice[0].text


@pytest.mark.parametrize("day", ["2024-04-06", "45388", "20240406", "2024-04-06 00:00:00"])
def test_a_date_column_dates_times_spans_and_blanks(read, day):
    table = read("date,depart", f"{day},25:00", f"{day},7-9", f"{day},", ",9", f"{day},2024-05-01 00:00")
    moments = [pd.Timestamp(text).timestamp() for text in ("2024-04-07 01:00", "2024-05-01")]
    assert table["depart"].dropna().tolist() == moments
    assert table["date"].dropna().to_dict() == dict.fromkeys([1, 2], pd.Timestamp("2024-04-06"))
    assert table["from_hour"].dropna().to_dict() == {1: 7, 3: 9}


def test_a_date_column_that_holds_times_is_the_departure(read):
    assert read("date", "2023-02-15 23:00")["depart"][0] == START.timestamp()


def test_a_workbooks_typed_cells(tmp_path):
    book, way = openpyxl.Workbook(), [*map(float, WAY.split(","))]
    book.active.append([*ENDS.split(","), "depart", "duration"])
    for cells in ([time(9, 30), 12], [timedelta(hours=25), time(0, 12)], [datetime(2023, 2, 16, 8), None]):
        book.active.append([*way, *cells])
    square = book.create_sheet("Square")
    for cells in ([None, 5339, 5340], [5339, 0, 2], [5340, 1, 0]):
        square.append(cells)
    book.save(tmp_path / "a.xlsx")
    table = read_requests(tmp_path / "a.xlsx", "Asia/Tokyo").table
    assert table.loc[:1, ["row", "from_hour", "duration"]].to_numpy().tolist() == [
        [2, 9.5, 720],
        [3, 25, 720],
    ]
    assert table["depart"][2] == START.timestamp()
    origins = read_od_matrix(tmp_path / "a.xlsx", layer="Square").table["origin_zone"]
    assert origins.tolist() == ["5339", "5339", "5340"]


@pytest.mark.parametrize("name", ["declared.shp", "undeclared.shp", "zones.geojson"])
def test_zones_in_a_declared_or_given_encoding(tmp_path, name):
    frame = geopandas.GeoDataFrame({"name": ["朝阳"]}, geometry=[shapely.box(116, 39, 117, 40)], crs=4326)
    path = tmp_path / name
    if path.suffix == ".shp":
        frame.to_file(path, encoding="gbk")
    else:
        path.write_text(frame.to_json(ensure_ascii=False), encoding="gbk")
    (tmp_path / "undeclared.cpg").unlink(missing_ok=True)
    encoding = None if name == "declared.shp" else "gbk"
    assert list(journey_request("朝阳", "朝阳", path, encoding=encoding).zones) == ["朝阳"]


def test_typed_columns_of_parquet(tmp_path):
    ends = dict(zip(ENDS.split(","), map(float, WAY.split(",")), strict=True))
    depart = pd.DatetimeIndex([START, None]).tz_convert("America/Denver")
    pd.DataFrame({**ends, "start": depart, "duration": pd.Timedelta(hours=25)}).to_parquet(
        tmp_path / "a.parquet"
    )
    table = read_requests(tmp_path / "a.parquet", "UTC").table
    assert table["depart"].dropna().tolist() == [START.timestamp()] and table["duration"][0] == 90_000


def test_requests(saved):
    header = f"{ENDS},Mode,Depart,Duration,trip_id,count"
    path = saved("Scenario", header, f"{WAY},walk,08:30,12.5,a,2", "", f"{WAY},,2023/2/16 8:00", WAY)
    table = read_requests(path, "Asia/Tokyo").table
    assert table["row"].tolist() == [3, 3, 5, 6]
    assert table["trip_id"][:2].tolist() == ["a", "a-2"]
    assert table.loc[1, ["mode", "from_hour", "to_hour", "duration"]].tolist() == ["WALK", 8.5, 8.5, 750]
    assert table["depart"][2] == START.timestamp()
    assert table.iloc[3].dropna().tolist() == [6, 35.6, 139.7, 35.7, 139.8]


def test_units_and_unused_columns_are_noticed(saved):
    requests = read_requests(saved(f"{ENDS},duration (s),mdoe", f"{WAY},90,CAR"), "UTC")
    assert requests.table["duration"][0] == 90
    assert [advice.text for advice in requests.advice] == ["These columns were not used: mdoe."]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("139.7,35.6,35.7,139.8", "Row 3: origin_lat is '139.7', not a latitude"),
        ("35.6,,35.7,139.8", "Row 3: the origin needs both"),
        ("35.6,139.7,,", "Row 3: there is no destination"),
        (f"{WAY},noon", "Row 3: depart is 'noon'"),
        (f"{WAY},,-5", "Row 3: duration is '-5'"),
        (f"{WAY},,,1.5", "Row 3: the count"),
        (f"{WAY},,,1.200", "Row 3.*thousands"),
        (f"{WAY},,,1e12", "must be from 1 to"),
        (f"{WAY},,,1,2", "Row 3 has more cells"),
    ],
)
def test_a_wrong_request_is_named_by_row(saved, row, message):
    with pytest.raises(TrajFlowError, match=message):
        read_requests(saved(f"{ENDS},depart,duration,count", WAY, row), "Asia/Tokyo")


def test_zones_are_matched_by_whichever_column_names_them(saved, zones):
    for south, north in (("01", "02"), ("=South", "北")):
        requests = read_requests(saved("from,to", f"{south},{north}"), "UTC", zones)
        assert requests.zones[north].bounds == pytest.approx((139.6, 35.61, 139.75, 35.7))
    with pytest.raises(TrajFlowError, match=r"are not in .*: 03"):
        read_requests(saved("from,to", "01,03"), "UTC", zones)
    with pytest.raises(TrajFlowError, match="Use zones="):
        read_requests(saved("from,to", "01,02"), "UTC")


def test_an_od_table_on_mesh_codes_is_read_back(tmp_path):
    trips = read_trips(two_rides()).take([0, 0, 1])
    write_trips(trips, tmp_path / "a.od.csv", period=3)
    assert (tmp_path / "a.od.csv").read_text().splitlines()[:2] == [
        "origin_zone,destination_zone,mode,from_hour,to_hour,count",
        "53393526,53393536,BIKE,6,9,2",
    ]
    requests = read_od_matrix(tmp_path / "a.od.csv")
    assert requests.table["mode"].tolist() == ["BIKE", "BIKE", "CAR"]
    assert requests.table.loc[2, ["from_hour", "to_hour"]].tolist() == [6, 9]
    ends = [requests.zones[name] for name in requests.table["destination_zone"]]
    assert shapely.dwithin(ends, shapely.points(trips.lon[trips.last], trips.lat[trips.last]), 1e-9).all()


def test_an_od_table_on_polygons_says_what_it_leaves_out(tmp_path, zones):
    (advice,) = write_trips(read_trips(two_rides()), tmp_path / "a.csv", "od", zones)
    table = read_od_matrix(tmp_path / "a.csv", zones).table
    assert table[["origin_zone", "destination_zone"]].to_numpy().tolist() == [["01", "02"]]
    assert "1 of 2 trips" in advice.text and advice.options[0].name == "zones"


@pytest.mark.parametrize("corner", ["", "origin", "O/D"])
def test_a_square_matrix_with_totals(saved, corner):
    path = saved("Morning", f"{corner};5339;5340;Total", "5339;0;2;2", "5340;1;;1", "Total;1;2;3")
    table = read_od_matrix(path).table
    pairs = table[["row", "origin_zone", "destination_zone"]].to_numpy().tolist()
    assert pairs == [[3, "5339", "5340"], [3, "5339", "5340"], [4, "5340", "5339"]]


def test_fractions_of_trips_keep_their_total(saved):
    table = read_od_matrix(saved("origin,destination,period,trips", *["5339,5340,7-9,0.4"] * 10)).table
    assert table[["from_hour", "to_hour"]].to_numpy().tolist() == [[7, 9]] * 4
