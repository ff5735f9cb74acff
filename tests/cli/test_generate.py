import pandas as pd
import pyarrow.parquet as pq
import pytest
from town import degrees, metres, town

from trajflow_core import read_trips, write_trips
from trajflow_core.cli import main
from trajflow_core.files import read_od_matrix

JOURNEY = ["--origin", "48,11", "--destination", "48.01,11.01"]


@pytest.fixture
def generate(folder, tmp_path):
    def run(*arguments):
        assert main(["generate", str(folder), "-o", str(tmp_path / "out.parquet"), *map(str, arguments)]) == 0
        return read_trips(tmp_path / "out.parquet")

    return run


def test_train_then_generate(tmp_path):
    write_trips(town(200), tmp_path / "trips.csv")
    train = ["train", str(tmp_path / "trips.csv"), "-o", str(tmp_path / "m")]
    assert main([*train, "--no-privacy", "--set", "steps=20", "--set", "tuning=false"]) == 0
    assert main(["generate", str(tmp_path / "m"), "-n", "7", "-o", str(tmp_path / "out.csv")]) == 0
    table = pd.read_csv(tmp_path / "out.csv")
    assert table["trip_id"].nunique() == 7 and "user_id" not in table
    assert set(table["trajflow"]) == {"generated not_for_sharing"}


def test_one_journey(generate):
    trips = generate(*JOURNEY, "--mode", "walk", "--depart", "2025-06-01 07:15", "--duration", "20", "-n", 3)
    assert trips.table["mode"].tolist() == ["WALK"] * 3 and trips.duration.tolist() == [1200] * 3
    assert {str(time) for time in trips.departure} == {"2025-06-01 07:15:00+02:00"}


def test_a_range_of_dates(generate):
    assert set(generate("-n", 200, "--date", "2025-06-02..2025-06-04").departure.day) == {2, 3, 4}


@pytest.mark.parametrize(
    ("arguments", "hours"),
    [
        (["--depart", "2024-04-06 07:00-09:00"], {"06 07", "06 08"}),
        (["--depart", "2024-04-06 23:00-01:00"], {"06 23", "07 00"}),
        (["--depart", "23:00-01:00", "--date", "2024-04-06"], {"06 23", "07 00"}),
        (["--depart", "25:00", "--date", "2024-04-06"], {"07 01"}),
    ],
)
def test_departures_land_on_the_right_day(generate, arguments, hours):
    assert set(generate(*JOURNEY, "-n", 100, *arguments).departure.strftime("%d %H")) == hours


def test_unused_columns_and_trips_left_out_of_an_od_table_are_reported(folder, tmp_path, capsys):
    import geopandas
    import shapely

    requests, zones, output = (tmp_path / name for name in ("r.csv", "z.geojson", "a.od.csv"))
    requests.write_text("o_lat,o_lon,d_lat,d_lon,mdoe\n48,11,48.01,11,CAR\n48,11,48.03,11,CAR\n")
    geopandas.GeoSeries([shapely.box(10, 47, 12, 48.02)], crs=4326).to_file(zones)
    assert (
        main([*map(str, ["generate", folder, "--requests", requests, "--zones", zones, "-o", output])]) == 0
    )
    printed = capsys.readouterr().err
    assert "not used: mdoe" in printed and "1 of 2 trips" in printed and "Use --zones" in printed
    assert read_od_matrix(output, zones).advice == ()


def test_a_scheduler_writes_the_same_trips(generate, cluster):
    assert (
        generate("-n", 20, "--scheduler", cluster.address).to_pandas().equals(generate("-n", 20).to_pandas())
    )


def test_like_is_marked_in_its_file(generate, tmp_path):
    write_trips(town(5, seed=2), tmp_path / "real.parquet")
    assert generate("--like", tmp_path / "real.parquet").table["trip_id"].tolist() == list("01234")
    assert b"Do not share" in b"".join(pq.read_metadata(tmp_path / "out.parquet").metadata.values())


def test_options_fill_only_what_a_file_leaves_out(generate, tmp_path):
    header = "origin_lat,origin_lon,destination_lat,destination_lon,mode,depart\n"
    (tmp_path / "r.csv").write_text(header + "48,11,48.01,11,CAR,2025-01-06 09:00\n48,11,48,11.01,,\n")
    trips = generate("--requests", tmp_path / "r.csv", "--mode", "WALK", "--depart", "17:00")
    assert trips.table["mode"].tolist() == ["CAR", "WALK"] and trips.departure.hour.tolist() == [9, 17]


def test_a_scenario_on_the_users_zones(generate, tmp_path):
    import geopandas
    import shapely

    lat, lon = degrees([-100 - 100j, 1000 + 3100j, 2000 - 100j, 3100 + 3100j])
    boxes = shapely.box(lon[::2], lat[::2], lon[1::2], lat[1::2])
    geopandas.GeoDataFrame({"zone": ["west", "east"]}, geometry=boxes, crs=4326).to_file(
        tmp_path / "z.geojson"
    )
    (tmp_path / "od.csv").write_text("origin_zone,destination_zone,count\nwest,east,30\neast,west,10\n")
    trips = generate("--od-matrix", tmp_path / "od.csv", "--zones", tmp_path / "z.geojson")
    start, end = metres(trips)[trips.first].real, metres(trips)[trips.last].real
    assert [((start < 1001) & (end > 1999)).sum(), ((start > 1999) & (end < 1001)).sum()] == [30, 10]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Say what to generate"),
        (JOURNEY[:2], "together"),
        (["--origin", "here", "--destination", "48,11"], "as LAT,LON"),
        (["--origin", "-33.9,151.2", "--destination", "48,11"], "over 100 km outside"),
        (["-n", "5", "--interval", "0"], "interval"),
        (["-n", "5", "--scheduler", "no://scheme"], "No Dask scheduler"),
        (["-n", "5", "--date", "2300-01-01"], "not 2300"),
        (["-n", "5", "--date", "0001-01-01"], "years 1901"),
        (["-n", "5", "--dates", "2025-06-02..2025-06-04"], "Use --date for"),
        (["-n", "5", "--where", "mode=CAR"], "or --mode for"),
        (["-n", "5", "--modes", "CAR"], "or --mode for"),
        (["-n", "5", "--modes-from", "labelled.csv"], "or --like"),
        (["-n", "5", "--seed", "-1"], "seed"),
        (["-n", "5", "--duration", "nan"], "duration"),
    ],
)
def test_mistakes_get_a_message_and_write_nothing(folder, tmp_path, capsys, arguments, message):
    assert main(["generate", str(folder), "-o", str(tmp_path / "out.csv"), *arguments]) == 1
    assert message in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_trips_off_the_known_streets_get_a_remark(generate, capsys):
    generate("-n", 20)
    assert "Only" not in capsys.readouterr().err
    generate("--origin", "48.2,11.2", "--destination", "48.21,11.21")
    assert "Only 0% of their way" in capsys.readouterr().err
