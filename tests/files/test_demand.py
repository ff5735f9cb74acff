import geopandas
import numpy as np
import pytest
import shapely
from files.rides import START, two_rides

from trajflow_core.errors import TrajFlowError
from trajflow_core.files import parse_departure, read_od_matrix, read_requests, read_trips, write_trips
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
        ("2023-02-15T23:00Z", {"depart": START.timestamp()}),
    ],
)
def test_departures(text, expected):
    assert parse_departure(text, "Asia/Tokyo") == expected


@pytest.mark.parametrize("text", ["soon", "2023-02-16", "8:75", "830", ""])
def test_unclear_departures_are_refused(text):
    with pytest.raises(TrajFlowError, match="like 08:30"):
        parse_departure(text, "Asia/Tokyo")


def test_requests(saved):
    header = f"{ENDS},Mode,Depart,Duration,trip_id,count"
    path = saved("Scenario", header, f"{WAY},walk,08:30,12.5,a,2", "", f"{WAY},,2023/2/16 8:00", WAY)
    table = read_requests(path, "Asia/Tokyo").table
    assert table["row"].tolist() == [3, 3, 5, 6]
    assert table["trip_id"][:2].tolist() == ["a", "a-2"]
    assert table.loc[1, ["mode", "from_hour", "to_hour", "duration"]].tolist() == ["WALK", 8.5, 8.5, 750]
    assert table["depart"][2] == START.timestamp()
    assert table.iloc[3].dropna().tolist() == [6, 35.6, 139.7, 35.7, 139.8]


def test_units_and_unused_columns_are_noticed(saved, caplog):
    requests = read_requests(saved(f"{ENDS},duration (s),mdoe", f"{WAY},90,CAR"), "UTC")
    assert requests.table["duration"][0] == 90
    assert "not used: mdoe" in caplog.text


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
    with pytest.raises(TrajFlowError, match="--zones"):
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
