"""A town with one-way streets, a park and a railway: from its map and trips to generated links."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely
from maps import STREET, osm_text
from releases import protected
from town import MONDAY, assemble, drive, metres

from trajflow_core import (
    Option,
    TrajFlowError,
    Trips,
    evaluate,
    load_model,
    read_trips,
    train,
    volumes,
    write_trips,
)
from trajflow_core.cli import main
from trajflow_core.files.exports.marks import metadata_in
from trajflow_core.network import read_network

# Cars go anticlockwise round a park, which footways and a railway cross.
CORNERS = [0, 1200, 1200 + 1200j, 1200j]
FOOTWAY, RAILWAY = [0, 500 + 700j, 1200 + 1200j], [-1000 + 400j, 600 + 300j, 2500 + 400j]
NAME = "=Ring, Road"  # a formula to a spreadsheet
WAYS = [
    *(
        ([CORNERS[n - 1], CORNERS[n]], STREET | {"oneway": "yes", "name": NAME, "maxspeed": 36})
        for n in range(4)
    ),
    (FOOTWAY, {"highway": "footway"}),
    (RAILWAY, {"railway": "rail"}),
]
SPEEDS = {"CAR": 9.0, "WALK": 1.4, "TRAIN": 18.0}


@pytest.fixture(scope="module")
def real():
    random, tracks, modes = np.random.default_rng(0), [], list(SPEEDS) * 60
    for mode in modes:
        line = {"WALK": FOOTWAY, "TRAIN": RAILWAY}.get(mode, [])[:: random.choice([1, -1])]
        corners = line or np.roll(CORNERS, random.integers(4))[:3]
        tracks.append(drive(corners, MONDAY + random.integers(400_000), SPEEDS[mode], random))
    trips = assemble(tracks, modes, random.integers(30, size=len(modes)))
    return replace(trips, notes={"simulated": "true"})


@pytest.fixture
def map_file(tmp_path):
    (path := tmp_path / "town.osm").write_text(osm_text(WAYS))
    return path


@pytest.fixture(scope="module")
def saved(real, tmp_path_factory):
    """A model whose map is gone."""
    folder = tmp_path_factory.mktemp("park")
    (path := folder / "town.osm").write_text(osm_text(WAYS))
    settings = {"steps": 60, "width": 32, "tuning": False}
    train(real, folder / "model", network=path, minutes=2, privacy=False, settings=settings)
    path.unlink()
    return folder / "model"


def test_each_mode_keeps_to_its_ways_and_cars_to_their_direction(saved):
    model = load_model(saved)
    trips = model.generate(300, interval=5)
    links = model.links_of(trips)
    by_class = links.pivot_table("metres", "mode", "road_class", "sum", fill_value=0, observed=True)
    share = by_class.div(pd.Series(trips.length).groupby(trips.table["mode"]).sum(), axis=0)
    assert by_class.loc["CAR", ["footway", "rail"]].sum() == 0
    assert by_class.loc["TRAIN", ["footway", "residential"]].sum() == by_class.loc["WALK", "rail"] == 0
    assert min(share.loc["CAR", "residential"], share.loc["TRAIN", "rail"]) > 0.95
    assert share.loc["WALK", "footway"] > 0.8
    assert links.loc[links["mode"] == "CAR", "forward"].all()
    assert links.groupby("trip_id")["time"].is_monotonic_increasing.all()
    # The fixes themselves, and not only the links that are reported.
    for mode, line in {"CAR": [*CORNERS, 0], "TRAIN": RAILWAY}.items():
        points = metres(trips.take((trips.table["mode"] == mode).to_numpy()))
        way = shapely.LineString(np.c_[np.real(line), np.imag(line)])
        assert np.mean(shapely.distance(way, shapely.points(points.real, points.imag)) < 20) > 0.97


def test_a_cluster_gives_a_protected_models_own_trips_links_and_volumes(real, map_file, cluster):
    model, closed = protected(real, network=map_file, epsilon=50), {"close": [NAME], "n": 60}
    here, there = model.generate(60), Trips.concat(list(model.stream(60, scheduler=cluster.address)))
    assert model.card.releases and len(model.links_of(here))
    assert there.to_pandas().equals(here.to_pandas()) and there.links.equals(here.links)
    pd.testing.assert_frame_equal(
        volumes(model, **closed, scheduler=cluster.address).table, volumes(model, **closed).table
    )


@pytest.mark.parametrize("name", ["links.parquet", "links.csv", "links.csv.gz"])
def test_the_command_writes_the_links_of_every_batch(saved, tmp_path, monkeypatch, name):
    model, path = load_model(saved), tmp_path / name
    trips = model.generate(30)
    monkeypatch.setattr(type(model), "stream", lambda *_, **__: (trips.take([n]) for n in range(30)))
    for _ in range(2):  # its own output may be replaced
        assert main(f"generate {saved} -n 30 -o {tmp_path}/trips.parquet --links {path}".split()) == 0
    expected = model.links_of(trips)
    if name.endswith("parquet"):
        pd.testing.assert_frame_equal(pd.read_parquet(path), expected)
    else:
        found = pd.read_csv(path, dtype={"trip_id": "str", "metres": "float32"})
        exact = ["trip_id", "mode", "metres", "link", "way_id", "forward"]
        pd.testing.assert_frame_equal(found[exact], expected[exact], check_dtype=False)
        assert (pd.to_datetime(found["time"], format="ISO8601") - expected["time"]).abs().max().value < 10**6
        assert set(found["name"].dropna()) == {f"'{NAME}"}
    assert "OpenStreetMap" in metadata_in(path)["notes"]["network"]


def test_links_replace_no_other_file_and_a_failed_run_leaves_none(saved, tmp_path, monkeypatch):
    (other := tmp_path / "counts.csv").write_text("a,b\n")
    command = f"generate {saved} -n 3 -o {tmp_path}/trips.csv --links"
    for path in (
        other,
        tmp_path / "trips.csv",
        tmp_path / "links.gpx",
        f"{next(saved.glob('network-*'))} --overwrite",
    ):
        assert main(f"{command} {path}".split()) == 1

    def failing(model, *_, **__):
        yield trips
        raise TrajFlowError("The second batch fails.")

    model = load_model(saved)
    trips = model.generate(3)
    monkeypatch.setattr(type(model), "stream", failing)
    assert main(f"{command} {tmp_path}/links.csv".split()) == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a,b\n"]


@pytest.mark.parametrize(
    "ending", ["parquet", "csv", "geoparquet", "gpkg", "geojson", "mfjson", "gpx", "xml", "od.csv"]
)
def test_every_export_credits_the_map(saved, tmp_path, ending):
    zones = tmp_path / "zones.geojson"
    zone = {
        "type": "Feature",
        "properties": {"name": "all"},
        "geometry": shapely.box(10, 47, 12, 49).__geo_interface__,
    }
    zones.write_text(json.dumps({"type": "FeatureCollection", "features": [zone]}))
    write_trips(load_model(saved).generate(3), path := tmp_path / f"trips.{ending}", zones=zones)
    assert "© OpenStreetMap contributors" in metadata_in(path)["notes"]["network"]
    if ending not in ("xml", "csv", "od.csv"):
        assert "© OpenStreetMap contributors" in read_trips(path).notes["network"]


def test_the_fastest_path_is_the_real_one_where_the_map_offers_no_other(real, map_file):
    report = evaluate(real, real, network=map_file)
    frechet = report.distances["p90"]["paired"]["continuous_frechet"]
    assert frechet["fastest path"] < 0.05 < 0.5 < frechet["straight lines"]
    minutes = report.modes.xs("fastest path", level="row").filter(regex="minutes.*50|50.*minutes").squeeze()
    np.testing.assert_allclose(minutes[["CAR", "WALK"]], [2400 / 10 / 60, 1720 / 5000 * 60], 0.02)
    assert not any("no way" in advice.text for advice in report.advice)


def test_a_mode_that_the_map_cannot_route_goes_straight_and_the_page_says_so(real, map_file, tmp_path):
    write_trips(real.take(slice(30)), path := tmp_path / "real.parquet")
    page = tmp_path / "report.html"
    assert (
        main(f"evaluate {path} {path} --network {map_file} --profile train=none --html {page}".split()) == 0
    )
    assert "Fastest path" in page.read_text("utf-8")
    assert "no way for 33% of the trips" in page.read_text("utf-8")
    with pytest.raises(TrajFlowError, match="no mode 'TRAM'") as error:
        evaluate(real, real, network=map_file, profiles={"tram": "rail"})
    assert error.value.options == (Option("profiles"),)


def test_railways_tell_trains_from_cars_that_move_alike(map_file, tmp_path):
    random, modes = np.random.default_rng(0), ["TRAIN", "CAR"] * 12
    tracks = [drive(np.add(RAILWAY, 250j * (mode == "CAR")), MONDAY, 12, random) for mode in modes]
    labelled, unlabelled = (assemble(tracks, given, range(24)) for given in (modes, "UNKNOWN"))
    assert read_trips(unlabelled, modes="infer").table["mode"].nunique() == 1
    learned = read_trips(unlabelled, modes_from=labelled, network=read_network(map_file))
    assert learned.table["mode"].tolist() == modes

    write_trips(unlabelled, logs := tmp_path / "logs.parquet")
    command = f"prepare {logs} -o {tmp_path}/out.parquet --network {map_file}"
    assert main(command.split()) == 1
    assert main(f"{command} --modes infer".split()) == 0
    assert read_trips(tmp_path / "out.parquet").table["mode"].tolist() == modes
    map_file.write_text(osm_text(WAYS[:4]))
    assert read_trips(logs, modes="infer", network=map_file).table["mode"].nunique() == 1
