from dataclasses import replace

import geopandas
import numpy as np
import pandas as pd
import pytest
from bridges import EASTWARD, NORTHWARD, WESTWARD, trips_along

from trajflow_core import Option, Requests, TrajFlowError, travel_times, volumes, write_trips
from trajflow_core.cli import main
from trajflow_core.data import dataset
from trajflow_core.files.exports.marks import metadata_in
from trajflow_core.planning import counting, visits
from trajflow_core.planning.traffic import UNKNOWN_DAYS

TRIPS = trips_along((EASTWARD, 8), (EASTWARD, 17, "BUS"), (WESTWARD, 8.5), (NORTHWARD, 23.99))


def on(found, name):
    return found.table[found.table["name"] == name]


def test_each_direction_has_its_trips_kilometres_and_speed(network, monkeypatch):
    monkeypatch.setattr(dataset, "TRIPS_PER_BATCH", 1)
    monkeypatch.setattr(counting, "ROWS_AT_ONCE", 1)
    found = volumes(TRIPS, network=network)
    bridge = on(found, "Old Bridge")[["way_id", "forward", "trips", "vehicle_km", "speed_kmh"]]
    assert bridge.to_numpy(float) == pytest.approx(np.array([[2, 1, 2, 0.6, 36], [2, 0, 1, 0.3, 36]]), 0.01)
    assert found.table["vehicle_km"].sum() == pytest.approx(3 * 2.5 + 1.1, 0.001)
    assert volumes(TRIPS, network=network, total=40).table["trips"].tolist() == [*10 * found.table["trips"]]


def test_hours_go_by_the_time_of_entering_a_link(network):
    bridge = on(volumes(TRIPS, network=network, by=["hour", "mode"]), "Old Bridge")
    assert bridge[["mode", "hour"]].to_numpy().tolist() == [["BUS", 17], ["CAR", 8], ["CAR", 8]]
    assert volumes(TRIPS, network=network, hours="0-1").table["name"].tolist() == ["West Road"]
    assert on(volumes(TRIPS, network=network, hours=(22, 8.25), mode="car"), "Old Bridge")["trips"].sum() == 1


def test_without_a_network_cells_hold_the_same_totals(monkeypatch):
    monkeypatch.setattr(visits, "STEPS_AT_ONCE", 30)
    found = volumes(TRIPS, cell=200)
    assert found.table["vehicle_km"].sum() == pytest.approx(8.6, 0.001)
    assert found.table["trips"].max() == 4 and found.table["speed_kmh"].to_numpy() == pytest.approx(36, 0.01)
    assert found.to_geopandas().to_crs(32632).area.to_numpy() == pytest.approx(200**2, 0.01)


@pytest.mark.parametrize("ending", ["gpkg", "geoparquet", "geojson", "csv"])
def test_gdal_reads_lines_in_their_direction_and_real_trips_are_marked(network, tmp_path, ending):
    found = volumes(trips_along((WESTWARD, 8), ([1500 + 600j, 1500], 8)), network=network)
    found.write(path := tmp_path / f"a.{ending}")
    lines = (geopandas.read_parquet if ending == "geoparquet" else geopandas.read_file)(path).set_index(
        "name"
    )
    (start, _), (end, _) = lines.geometry["Old Bridge"].coords
    assert start > end and float(lines["trips"]["Old Bridge"]) == 1
    assert "'" * (ending == "csv") + "=East, Road" in lines.index
    notes = metadata_in(path)["notes"]
    assert "not_for_sharing" in notes and "OpenStreetMap" in notes["network"]
    with pytest.raises(TrajFlowError) as refused:
        found.write(path)
    assert refused.value.options[0].name == "overwrite"


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ({"mode": "TRAM"}, "mode"),
        ({"hours": "7"}, "hours"),
        ({"hours": "3-4"}, "mode"),
        ({"by": "day"}, "by"),
        ({"total": 0}, "total"),
        ({"cell": 1}, "cell"),
        ({"n": 5}, "n"),
        ({"close": ["Old Bridge"]}, "network"),
    ],
)
def test_mistakes_name_their_cure(options, cure):
    with pytest.raises(TrajFlowError) as raised:
        volumes(TRIPS, **options)
    assert raised.value.options[0].name == cure


def test_a_models_volumes_are_its_trips_links_on_a_day(tokyo):
    found, trips = volumes(tokyo, n=300, dates="2024-04-06"), tokyo.generate(300, dates="2024-04-06")
    expected = tokyo.links_of(trips).groupby("link").size() * tokyo.trips_per_day("2024-04-06") / 300
    assert found.table["trips"].to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-3)
    assert found.table["link"].tolist() == expected.index.tolist()
    assert "not_for_sharing" not in found.metadata.notes
    # Matching their fixes finds much the same links.
    matched = volumes(replace(trips, links=None), network=tokyo).table.set_index("link")["trips"]
    assert pd.concat([matched, expected], axis=1).fillna(0).corr().iloc[0, 1] > 0.9
    assert volumes(tokyo, requests=Requests.of(mode="CAR").repeat(7), n=3).total == pytest.approx(7)


def test_a_date_needs_no_number(model, trips):
    weekdays = trips.departure.day_of_week < 5
    assert model.trips_per_day("2025-06-02") == pytest.approx(weekdays.sum() / 10, 0.03)
    assert len(model.generate(dates=["2025-06-07", "2025-06-08"])) == pytest.approx(
        (~weekdays).sum() / 2, 0.07
    )


def test_a_protected_model_makes_up_no_number_of_days(tokyo):
    protected = replace(tokyo, card=replace(tokyo.card, epsilon=4.0, delta=1e-6, knows_days=False))
    with pytest.raises(TrajFlowError) as raised:
        protected.generate(dates="2024-04-06")
    assert raised.value.options == (Option("n"),)
    found = volumes(protected, n=5)
    assert found.total == pytest.approx(tokyo.card.trips) and UNKNOWN_DAYS in found.advice


def test_travel_times_are_those_of_the_towns_speeds(model):
    places = {"a": (48, 11), "b": (48 + 600 / 111_195, 11)}
    table = travel_times(model, places, hours="7:30-9").table
    assert table[["from_hour", "to_hour"]][:2].to_numpy().tolist() == [[7.5, 8], [8, 9]]
    assert len(table) == 8 and set(table["trips"]) == {20} and (table["origin"] != table["destination"]).all()
    minutes = table.groupby("mode")["median_minutes"].median()
    assert minutes["WALK"] == pytest.approx(600 / 1.4 / 60, 0.3) and minutes["CAR"] < minutes["WALK"] / 3
    assert (table["p10_minutes"] <= table["median_minutes"]).all()
    assert (table["median_minutes"] <= table["p90_minutes"]).all()


def test_a_journey_that_cannot_be_made_has_no_time(tokyo):
    places = {"Tokyo": (35.681, 139.767), "Ueno": (35.714, 139.777), "at sea": (35.1, 139.4)}
    table = travel_times(tokyo, places, mode="WALK", hours="8-9", n=2).table
    assert table["trips"].tolist() == [2, 0, 2, 0, 0, 0]
    assert (table["median_minutes"].notna() == (table["trips"] > 0)).all()


def test_the_commands(tmp_path, monkeypatch, capsys, network):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "closed.txt").write_text("asamori dori\n")
    (tmp_path / "places.csv").write_text("name,lat,lon\nTokyo,35.681,139.767\nUeno,35.714,139.777\n")
    (tmp_path / "od.csv").write_text("origin_zone,destination_zone,count\n533946005,5339452,30\n")
    write_trips(TRIPS, "real.parquet")
    for words in (
        "volumes central-tokyo -n 200 --close closed.txt --mode car --hours 6-20 --total 1000 -o a.csv",
        "volumes central-tokyo --od-matrix od.csv --by mode -o a.gpkg",
        "volumes real.parquet --cell 500 -o cells.gpkg",
        "volumes real.parquet --cell 400 -o cells.gpkg",  # from the same source, so nothing is lost
        "generate central-tokyo -n 200 --close closed.txt -o trips.csv --links links.csv",
        "generate central-tokyo --od-matrix od.csv --period 24 --mode CAR -o a.od.csv",
        "times central-tokyo places.csv --mode BUS --hours 8-9 -n 3 -o times.csv",
    ):
        assert main(words.split()) == 0
    printed = capsys.readouterr()
    assert "closures affect" in printed.out and printed.err.count("Congestion is not modelled") == 2
    closed = pd.read_csv("a.csv").query("name == 'Asamori-dori'")
    assert closed["trips"].sum() == 0 < closed["trips_before"].sum() and closed["closed"].all()
    assert "Asamori-dori" not in set(pd.read_csv("links.csv")["name"])
    assert pd.read_csv("a.od.csv").iloc[:, [0, 1, 5]].to_numpy().tolist() == [[533946005, 5339452, 30]]
    assert pd.read_csv("times.csv")["origin"].tolist() == ["Tokyo", "Ueno"]
    for words in (
        "volumes real.parquet -o real.parquet --overwrite",
        "volumes central-tokyo --counts places.csv -o places.csv --overwrite",
        "volumes central-tokyo -o a.shp",
        "volumes central-tokyo --network real.parquet -o a.csv",
    ):
        assert main(words.split()) == 1
