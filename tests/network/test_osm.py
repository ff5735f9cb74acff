import bz2
import gzip

import numpy as np
import osmium
import pandas as pd
import pytest
from maps import STREET, grid_ways, in_metres, network_in, osm_text

from trajflow_core import Option, TrajFlowError
from trajflow_core.network import Network, read_network
from trajflow_core.network.profiles import PROFILES, ROAD, WALKING, profile_of

# Tags, and who may go which way: walking, cycling, road, bus, rail. > is forward, < backward, = both.
ACCESS = {
    "highway=residential": "====.",
    "highway=residential oneway=yes": "=>>>.",
    "highway=residential oneway=-1": "=<<<.",
    "highway=primary junction=roundabout": "=>>>.",
    "highway=residential oneway=yes oneway:bicycle=no": "==>>.",
    "highway=residential oneway=yes cycleway:left=opposite_lane": "==>>.",
    "highway=residential oneway=yes oneway:bus=no": "=>>=.",
    "highway=motorway": "..>>.",
    "highway=motorway oneway=no": "..==.",
    "highway=trunk motorroad=yes": "..==.",
    "highway=footway": "=....",
    "highway=footway access=yes": "=....",
    "highway=footway bicycle=yes": "==...",
    "highway=cycleway foot=no oneway=yes": ".>...",
    "highway=pedestrian area=yes motor_vehicle=destination": "=....",
    "highway=service access=private foot=yes": "=....",
    "highway=tertiary motor_vehicle=no psv=yes": "==.=.",
    "highway=tertiary motor_vehicle:backward=no": "==>>.",
    "highway=busway": "...=.",
    "railway=rail": "....=",
    "railway=subway access=yes": "....=",
    "highway=residential railway=tram": "=====",
    "route=ferry": "==...",
    "route=ferry motor_vehicle=yes": "====.",
    "highway=construction": None,
    "highway=service access=no": None,
    "railway=abandoned": None,
    "waterway=river": None,
}


def test_who_may_go_which_way(tmp_path):
    ways = [
        ([100j * n, 100j * n + 500], dict(tag.split("=") for tag in tags.split()))
        for n, tags in enumerate(ACCESS)
    ]
    lines = network_in(tmp_path, ways).to_geopandas().set_index("way_id")
    signs = {"no": ".", "forward": ">", "backward": "<", "both": "="}
    found = {way: "".join(map(signs.get, row)) for way, *row in lines[list(PROFILES[:5])].itertuples()}
    assert {tags: found.get(n) for n, tags in enumerate(ACCESS, 1)} == ACCESS


def test_ways_are_cut_at_junctions_and_not_at_bends_or_bridges(tmp_path):
    ways = [([0, 100, 200, 300], STREET | {"name": "High St"}), ([200, 200 + 50j], STREET)]
    network = network_in(tmp_path, [*ways, ([50 - 40j, 50 + 40j], STREET)])
    edges = network.edges.assign(metres=network.length[::2].round())
    assert sorted(edges[["way_id", "metres"]].to_numpy().tolist()) == [[1, 100], [1, 200], [2, 50], [3, 80]]
    assert edges["name"].value_counts().to_dict() == {"High St": 2}
    assert "OpenStreetMap" in network.credit


def test_speeds_are_the_limit_or_the_classes(tmp_path):
    limits = [{}, {"maxspeed": "30 mph"}, {"maxspeed": "RU:urban"}, {"maxspeed": "60"}]
    network = network_in(
        tmp_path, [([99j * n, 99j * n + 99], {"highway": "tertiary"} | tag) for n, tag in enumerate(limits)]
    )
    order = 2 * np.argsort(network.edges["way_id"].to_numpy())
    np.testing.assert_allclose(3.6 * network.free_speed(ROAD)[order], [40, 48, 40, 60], 1e-5)
    np.testing.assert_allclose(3.6 * network.free_speed(WALKING), 5, 1e-5)


def test_a_clipped_way_is_kept_in_pieces(tmp_path):
    network = network_in(tmp_path, [([0, 100, 200, 300, 350, 400, 500], STREET)], missing=[200, 400])
    assert sorted(network.length[::2].round()) == [50, 100]


@pytest.mark.parametrize(
    "name", ["A.OSM", "a.osm.gz", "a.osm.bz2", "A.OSM.PBF", "overpass.osm", "map", "a.xml"]
)
def test_each_way_of_saving_gives_the_same_network(tmp_path, name):
    ways, restrictions = grid_ways(2), [(1, 200, 2, {"restriction": "no_straight_on"})]
    clean = network_in(tmp_path, ways, restrictions)
    text = osm_text(ways, restrictions, ways_first=name == "overpass.osm").encode()
    if name.endswith("PBF"):
        with osmium.SimpleWriter(osmium.io.File(str(tmp_path / name), "pbf")) as writer:
            osmium.apply(str(tmp_path / "map.osm"), writer)
    else:
        (tmp_path / name).write_bytes({"gz": gzip.compress, "z2": bz2.compress}.get(name[-2:], bytes)(text))
    assert len(clean.banned_turns) == 1
    assert read_network(tmp_path / name).content == clean.content


def test_only_ways_near_the_trips_are_kept_and_main_roads_further_out(tmp_path):
    main = {"highway": "primary"}
    ways = [
        ([0, 100], STREET),
        ([25_000, 25_100], STREET),
        ([25_000j, 25_100j], main),
        ([90_000, 90_100], main),
        ([-300_000 + 9j, 200_000 + 9j, 300_000 + 9j], {"route": "ferry"}),  # passes by, with no node near
        ([95_000, 95_100, 95_200], STREET),  # clipped
    ]
    network = network_in(tmp_path, ways, near=[50], missing=[95_200])
    assert sorted(network.edges["way_id"]) == [1, 3, 5]


def test_a_map_of_another_place_gets_a_message(tmp_path):
    with pytest.raises(TrajFlowError, match="another place") as error:
        network_in(tmp_path, grid_ways(2), near=[500_000], missing=[0])
    assert error.value.options == (Option("network"),)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.osm", '<osm version="0.6"/>', "no street or railway"),
        ("a.osm", osm_text([([0, 100], {"building": "yes"})]), "no street or railway"),
        ("a.osm", osm_text(grid_ways(2))[:-200], "not a whole OpenStreetMap file"),
        ("a.osm", osm_text(grid_ways(1)).replace('id="', 'id="-').replace('ref="', 'ref="-'), "negative ids"),
        ("a.osm", osm_text(grid_ways(1)).replace('lat="48', 'lat="x'), "not a whole OpenStreetMap file"),
        ("a.osm", osm_text(grid_ways(1)).replace('id="1"', 'id="a"'), "not a whole OpenStreetMap file"),
        ("a.osm.pbf", "", "not a whole OpenStreetMap file"),
        ("a.osm.pbf", "<html>404 Not Found</html>", "not a whole OpenStreetMap file"),
        ("a.gpkg", "", "neither"),
        ("a.zip", "PK", "neither"),
        ("a.parquet", "PAR1", "neither"),
        ("a.csv", "lat,lon\n1,2\n", "no lines"),
        ("a.geojson", '{"type": "FeatureCollection", "features": []}', "no street or railway"),
        ("a.osm", None, "no network file"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_empty_or_damaged_file_gets_a_message(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_text(content)
    with pytest.raises(TrajFlowError, match=message):
        read_network(tmp_path / name)


def test_its_file_keeps_everything_even_two_nodes_in_one_place(tmp_path):
    ways = [*grid_ways(3), ([200.0001, 250 - 70j, -99 - 90j], {"highway": "footway", "name": "歩道"})]
    network = network_in(tmp_path, ways, [(1, 200, 2, {"restriction": "only_straight_on"})])
    loaded = Network.from_bytes(network.content)
    pd.testing.assert_frame_equal(loaded.edges, network.edges, check_dtype=False)
    assert loaded.edges[["tail", "head"]].max(axis=None) + 1 == 16 + 2
    for name in ("offsets", "lat", "lon", "banned_turns", "credit"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(network, name))


def test_edges_keep_the_order_that_saved_models_rely_on(tmp_path):
    network = network_in(tmp_path, grid_ways(2))
    assert network.edges["way_id"].tolist() == [1, 7, 3, 8, 2, 9, 4, 10, 5, 6, 11, 12]
    np.testing.assert_allclose(in_metres(network.paths.points[:2]), [0, 200], atol=0.02)


@pytest.mark.parametrize(
    ("mode", "speed", "profile"),
    [
        ("ON_FOOT", 9, "walking"),
        ("MOTORBIKE", 1, "road"),
        ("E-BIKE", 9, "cycling"),
        ("地下鉄", 1, "rail"),
        ("AIRPORT SHUTTLE", 1, "bus"),
        ("AIRPLANE", 1, "none"),
        ("1", 1.5, "walking"),
        ("2", 12, "road"),
    ],
)
def test_a_mode_has_the_profile_of_its_name_or_else_its_speed(mode, speed, profile):
    assert profile_of(mode, speed) == profile
