from functools import partial

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from bridges import EASTWARD, ISLAND, NORTHWARD, WESTWARD, at, shape, trips_along
from maps import STREET, grid_ways, network_in
from town import metres

from trajflow_core import TrajFlowError, read_trips, volumes, write_trips
from trajflow_core.files.demand.closures import read_closures
from trajflow_core.network.detours import Detours, map_costs
from trajflow_core.network.matched_links import with_matched_links
from trajflow_core.network.passes import Passes
from trajflow_core.network.profiles import BUS, RAIL, ROAD

PROFILES = {"CAR": ROAD, "BUS": BUS, "TRAIN": RAIL}


def closed_by(source, network):
    (closure,) = read_closures(source, network, PROFILES)
    return set(network.describe(np.flatnonzero(closure.links))["name"].fillna("rail"))


def after(close, network, *journeys):
    detours = Detours(network, read_closures(close, network, PROFILES), lambda _: map_costs(network, ROAD))
    trips, rows = detours.taken_by(with_matched_links(trips_along(*journeys), network, PROFILES))
    return trips.checked(), rows.tolist()


@pytest.mark.parametrize(
    ("kind", "points", "columns", "closed"),
    [
        (shapely.Point, [750 + 20j], {}, {"Old Bridge"}),
        (shapely.LineString, [580 + 8j, 920 - 5j], {"name": "works"}, {"Old Bridge"}),
        (shapely.LineString, [700 + 8j, 760 + 8j], {}, {"Old Bridge"}),
        (shapely.LineString, [-10, -10 + 600j], {}, {"West Road"}),  # and not those at its ends
        (shapely.LineString, [750 - 100j, 750 + 700j], {}, {"Old Bridge", "North Bridge"}),
        (shapely.LineString, [750 - 100j, 750 + 700j], {"modes": "train"}, {"rail"}),
        (shapely.Polygon, [600 - 50j, 900 - 50j, 900 + 50j, 600 + 50j], {}, {"Old Bridge"}),
        (shapely.Polygon, [-50j, 1000 - 50j, 1000 + 700j], {"road": "north-bridge"}, {"North Bridge"}),
    ],
)
def test_a_shape_closes_the_roads_that_it_means(network, kind, points, columns, closed):
    assert closed_by(pd.DataFrame([{"geometry": shape(kind, points), **columns}]), network) == closed


def test_every_kind_of_file_closes_the_same(network, tmp_path):
    line = geopandas.GeoSeries([shape(shapely.LineString, [600, 900])], crs=4326)
    line.to_file(tmp_path / "a.geojson")
    line.to_crs(32632).to_file(tmp_path / "a.gpkg")
    at(750).to_csv(tmp_path / "point.csv", sep=";", decimal=",", index=False)
    texts = {
        "a.txt": "\ufeffOld Bridge\r\n\r\n",
        "name.csv": "name\nOld Bridge\n",
        "hours.csv": 'Road name,Modes,Hours\nOLD BRIDGE,"car, bus",07:00-09:00\n',
        "way.csv": "osm_id\n2\n",
        "wkt.csv": f'WKT,note\n"{line[0].wkt}",x\n',
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
    for source in (*tmp_path.iterdir(), ["Old Bridge"], line.to_crs(3857).to_frame("geometry")):
        assert closed_by(source, network) == {"Old Bridge"}, source


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["Old Brige"], "no road named 'Old Brige'. It has Old Bridge"),
        (pd.concat([at(750), at(750 + 300j)]), "Row 2: this closes nothing"),
        (at(750, modes="TRAM"), "no mode TRAM"),
        (at(750, hours="soon"), "not a span"),
        (pd.DataFrame({"place": ["here"]}), "give a geometry"),
        (pd.DataFrame({"wkt": ["POINT (500000 5000000)"]}), "not in longitude and latitude"),
        ([], "No road is named"),
    ],
)
def test_a_closure_that_is_unclear_is_refused(network, rows, message):
    with pytest.raises(TrajFlowError, match=message):
        read_closures(rows, network, PROFILES)


def test_only_blocked_trips_change_and_go_round_at_the_roads_speed(network):
    trips, rows = after(["Old Bridge"], network, (NORTHWARD, 8), (EASTWARD, 8))
    straight, round_about = trips_along((NORTHWARD, 8), ([-500, 0, 600j, 1500 + 600j, 1500, 2000], 8)), trips
    assert rows == [0, 1] and (trips.take([0]).lat == straight.take([0]).lat).all()
    assert trips.table["extra_km"].tolist() == pytest.approx([np.nan, 1.2], 0.01, nan_ok=True)
    assert trips.table["extra_minutes"][1] == pytest.approx(2, 0.02)
    assert round_about.time == pytest.approx(straight.time, abs=1.01, rel=0)
    assert np.abs(metres(round_about) - metres(straight)).max() < 11
    passes = Passes.of(trips.links[1:])
    assert passes.seconds[1:] == pytest.approx(passes.until[:-1], abs=1)


def test_modes_and_hours_limit_a_closure(network):
    close = pd.DataFrame({"road": ["Old Bridge"], "modes": "CAR", "hours": "22-8"})
    journeys = (EASTWARD, 7.9), (EASTWARD, 7.99), (EASTWARD, 21.99), (EASTWARD, 23, "BUS")
    assert after(close, network, *journeys)[0].table["extra_km"].notna().tolist() == [
        True,
        False,
        True,
        False,
    ]


def test_a_detour_avoids_a_closure_that_begins_while_it_lasts(network):
    close = pd.DataFrame({"road": ["Old Bridge", "Causeway"], "hours": ["0-24", "8:05-9"]})
    assert after(close[1:], network, ([-500, 3000], 8))[1] == [0]
    assert after(close, network, ([-500, 3000], 8))[1] == []


def test_a_trip_from_a_closed_street_sets_off_from_the_nearest_open_one(network):
    trips, _ = after(["Old Bridge"], network, ([850, 2000], 8))
    assert "Old Bridge" not in set(network.describe(Passes.of(trips.links).link)["name"])
    assert metres(trips)[[0, -1]] == pytest.approx([850, 2000], abs=1)


def test_a_round_trip_keeps_its_far_end(network):
    trips, _ = after(["Old Bridge"], network, ([-500, 2000, -500], 8))
    assert metres(trips).real.max() > 1400 and metres(trips).imag.max() == pytest.approx(600, abs=1)


def test_a_roundabout_trip_takes_no_short_cut_for_a_closure(tmp_path):
    network = network_in(tmp_path, grid_ways(8))
    trips, _ = after(at(700 + 600j), network, ([0, 600j, 1600 + 600j, 1600], 8))
    assert trips.table["extra_minutes"][0] >= 0 and trips.table["extra_km"][0] > -0.01


def test_a_detour_keeps_a_trips_way_across_a_gap_in_the_map(tmp_path):
    west = [([x, x + 200], STREET) for x in range(-1000, 1000, 200)]
    bypass, long_way = [-400, -400 + 200j, -200 + 200j, -200], [-1000, -1000 + 3000j, 2000 + 3000j, 2000]
    network = network_in(tmp_path, [*west, ([1400, 2000], STREET), (bypass, STREET), (long_way, STREET)])
    trips, _ = after(at(-300), network, ([-1000, 2000], 8))
    assert trips.table["extra_km"][0] == pytest.approx(0.4, abs=0.01)


def test_volumes_before_and_after(network):
    trips = trips_along((EASTWARD, 8), (WESTWARD, 8), (NORTHWARD, 8), (ISLAND, 8), (EASTWARD, 20))
    found = volumes(trips, network=network, close=["Old Bridge", "Causeway"], total=50, hours="7-9")
    assert tuple(found.closure) == pytest.approx((30, 40, 24, 10), 0.02)
    roads = found.table.groupby("name")[["trips_before", "trips", "change", "closed"]].sum()
    assert roads.loc["Old Bridge"].tolist() == [20, 0, -20, 2]
    assert roads.loc["West Road"].tolist() == [10, 30, 20, 0]
    assert roads.loc["Causeway"].tolist() == [10, 0, -10, 1]
    assert any("Congestion is not modelled" in advice.text for advice in found.advice)


def test_a_model_makes_the_same_journeys(tokyo, tmp_path):
    generate = partial(tokyo.generate, 400, seed=3)
    before, trips = generate(), generate(close=["Asamori-dori"])
    links = tokyo.links_of(before)
    used = before.table["trip_id"].isin(links["trip_id"][links["name"] == "Asamori-dori"]).to_numpy()
    assert len(trips) == 400 and used.sum() > 10 and (trips.table["extra_km"].notna() == used).all()
    assert "Asamori-dori" not in set(tokyo.links_of(trips)["name"])
    for column in ("time", "lat", "lon"):
        assert (getattr(trips.take(~used), column) == getattr(before.take(~used), column)).all()
    assert (trips.ends.lat == before.ends.lat).all() and (trips.departure == before.departure).all()
    extra = trips.table["extra_minutes"].fillna(0).to_numpy()
    assert trips.duration - before.duration == pytest.approx(60 * extra, abs=0.1)
    for name in ("a.csv", "a.parquet", "a.geojson"):
        write_trips(trips, tmp_path / name)
        assert "closure" in (found := read_trips(tmp_path / name)).notes and (found.time == trips.time).all()
