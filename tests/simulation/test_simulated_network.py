import numpy as np
import osmium
import pytest
import shapely

from trajflow_core import Option, TrajFlowError, simulate, simulate_network
from trajflow_core.cli import main
from trajflow_core.geo import earth
from trajflow_core.network import read_network

REGION = "35.66,139.68,35.71,139.78"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    path = folder / "streets.osm.pbf"
    assert main(f"simulate -n 5 --region {REGION} -o {folder}/trips.parquet --network {path}".split()) == 0
    return path


def test_each_mode_keeps_to_the_ways_that_are_written_for_it(path):
    lines, trips = read_network(path).to_geopandas(), simulate(400, region=REGION)
    profiles = {"WALK": "walking", "BIKE": "cycling", "BUS": "bus", "CAR": "road", "TRAIN": "rail"}
    for mode, profile in profiles.items():
        own = trips.take((trips.table["mode"] == mode).to_numpy())
        tree = shapely.STRtree(lines.geometry[lines[profile] == "both"])
        degrees = tree.query_nearest(shapely.points(own.lon, own.lat), return_distance=True)[1]
        assert degrees.max() * earth.EQUATOR / 360 < 30  # six times the GPS error


def test_it_holds_whole_named_streets_near_the_region_and_is_not_credited_to_openstreetmap(path):
    network = read_network(path)
    lines = network.to_geopandas()
    assert "Simulated" in network.credit
    assert "OpenStreetMap" not in network.credit
    assert len(lines) > 4 * lines["way_id"].nunique()
    assert lines.loc[lines["road_class"] == "secondary", "name"].str.endswith("-dori").all()
    assert {"Yamanote Line", "Tokaido Shinkansen"} <= set(lines["name"])
    np.testing.assert_allclose(lines.total_bounds, [139.65, 35.63, 139.81, 35.74], atol=0.015)
    assert max(len(way.nodes) for way in osmium.FileProcessor(path, osmium.osm.WAY)) <= 2000


def test_xml_holds_the_same_network_and_a_simulated_file_may_be_replaced(path, tmp_path):
    for region in ("35.68,139.76,35.69,139.77", REGION):
        simulate_network(tmp_path / "STREETS.OSM", region)
    assert read_network(tmp_path / "STREETS.OSM").content == read_network(path).content


def test_another_map_is_not_overwritten(tmp_path):
    (real := tmp_path / "tokyo.osm").write_text('<osm version="0.6"/>')
    with pytest.raises(TrajFlowError) as error:
        simulate_network(real, REGION)
    assert error.value.options == (Option("overwrite", True, "to replace it"),)
    assert main(f"simulate -n 5 -o {tmp_path}/trips.parquet --network {real}".split()) == 1
    assert [one.read_text() for one in tmp_path.iterdir()] == ['<osm version="0.6"/>']


@pytest.mark.parametrize(
    ("name", "region", "message"),
    [("a.gpkg", REGION, "End the"), ("a.osm", "central-beijing", "Japan's towns")],
)
def test_a_wrong_ending_or_region_gets_a_message(tmp_path, name, region, message):
    with pytest.raises(TrajFlowError, match=message):
        simulate_network(tmp_path / name, region)
    assert not list(tmp_path.iterdir())
