import shutil

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from maps import plane
from town import degrees

from trajflow_core import TrajFlowError
from trajflow_core.network import layers, read_network

STEPS = np.arange(0, 801, 200)
GRID = [STEPS + 1j * y for y in STEPS] + [x + 1j * STEPS for x in STEPS]  # 40 sides of blocks
UNNODED = [line[[0, -1]] for line in GRID]


def frame(lines, **columns):
    shapes = [shapely.LineString(np.c_[degrees(line)[::-1]]) for line in lines]
    return geopandas.GeoDataFrame(columns, geometry=shapes, crs=4326)


def saved(lines, path):
    lines.to_parquet(path) if path.suffix == ".parquet" else lines.to_file(path)
    return path


def read(lines, folder):
    return read_network(saved(lines, folder / "lines.gpkg"))


@pytest.mark.parametrize("crs", [4326, 25832])
@pytest.mark.parametrize("name", ["a.gpkg", "a.geojson", "a.shp.zip", "a.parquet"])
def test_each_format_gives_the_lines_near_the_trips(tmp_path, monkeypatch, name, crs):
    monkeypatch.setattr(layers, "BATCH_ROWS", 4)
    far = [line + offset for line in GRID for offset in (25_000, 200_000)]
    path = saved(frame(far + GRID, NAME=["Far"] * 20 + ["Straße"] * 10).to_crs(crs), tmp_path / name)
    network = read_network(path, plane([400]))
    np.testing.assert_allclose(network.length, np.full(80, 200), atol=0.1)
    assert network.edges["way_id"].nunique() == 10
    assert network.to_geopandas()[["name", "road_class", "road"]].value_counts().idxmax() == (
        "Straße",
        "road",
        "both",
    )
    assert network.credit == f"Streets from {name}, under its own licence"
    with pytest.raises(TrajFlowError, match="another place"):
        read_network(path, plane([-900_000]))


def test_geofabriks_archive_gives_streets_and_railways_and_no_rivers(tmp_path):
    (folder := tmp_path / "free").mkdir()
    classes = ["primary", "residential", "motorway", "track_grade2", "footway"]
    frame(GRID[:5], osm_id=list("12345"), fclass=classes, oneway=list("FTBBB")).to_file(folder / "roads.shp")
    frame(GRID[5:6], osm_id=["6"], fclass=["light_rail"]).to_file(folder / "railways.shp")
    frame(GRID[6:7], osm_id=["7"], fclass=["river"]).to_file(folder / "waterways.shp")
    network = read_network(shutil.make_archive(folder, "zip", folder))
    lines = network.to_geopandas().sort_values("way_id").drop_duplicates("way_id")
    assert lines["road_class"].tolist() == [
        "primary",
        "residential",
        "motorway",
        "service",
        "footway",
        "subway",
    ]
    assert lines["road"].tolist() == ["forward", "backward", "both", "both", "no", "no"]
    assert "OpenStreetMap" in network.credit


def test_an_export_of_osmnx_has_each_two_way_street_once(tmp_path):
    street, one_way = [0, 100 + 9j, 200], [200, 200 + 200j]
    columns = {"osmid": ["[7, 8]", "[7, 8]", "9"], "highway": ["['tertiary', 'service']"] * 2 + ["primary"]}
    lines = read(frame([street, street[::-1], one_way], **columns, oneway=[False, False, True]), tmp_path)
    found = lines.to_geopandas().sort_values("way_id")[["way_id", "road_class", "road"]]
    assert found.to_numpy().tolist() == [[7, "tertiary", "both"], [9, "primary", "forward"]]


def test_tags_that_gdal_gathers_in_one_column_are_read(tmp_path):
    other = ['"lit"=>"yes","oneway"=>"yes"', '"railway"=>"rail"', '"barrier"=>"wall"']
    lines = read(frame(GRID[:3], highway=["primary", None, None], other_tags=other), tmp_path).to_geopandas()
    assert lines.sort_values("way_id")[["road", "rail"]].to_numpy().tolist() == [
        ["forward", "no"],
        ["no", "both"],
    ]


def test_a_grid_drawn_without_junctions_is_joined_but_not_to_bridges_or_railways(tmp_path):
    over = [[100 - 50j, 100 + 850j], [300 - 50j, 300 + 850j], [500 - 50j, 500 + 850j]]
    columns = {"type": ["street"] * 11 + ["Light Rail", "motorway"], "bridge": [0] * 10 + [1, 0, 0]}
    network = read(frame(UNNODED + over, **columns), tmp_path)
    assert pd.Series(network.length[::2].round()).value_counts().to_dict() == {200: 40, 900: 3}


def test_where_junctions_share_points_a_crossing_is_a_bridge_and_a_near_end_joins(tmp_path):
    network = read(frame([*GRID, [100 + 100j, 100 + 300j], [500 - 100j, 500 - 0.5j]]), tmp_path)
    assert pd.Series(network.length[::2].round(-1)).value_counts().to_dict() == {200: 40, 100: 3}
    assert network.edges[["tail", "head"]].max(axis=None) + 1 == 25 + 2 + 2


def test_other_shapes_are_passed_over_and_parts_and_heights_are_read(tmp_path):
    lines = frame(GRID[:2]).force_3d(5).geometry
    shapes = [shapely.MultiLineString(list(lines)), None, shapely.Point(11, 48), shapely.LineString()]
    network = read(geopandas.GeoDataFrame(geometry=shapes, crs=4326), tmp_path)
    np.testing.assert_allclose(network.length, np.full(4, 800), atol=0.2)


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_metres_without_a_coordinate_system_get_a_message(tmp_path):
    path = saved(frame(GRID).to_crs(25832).set_crs(None, allow_override=True), tmp_path / "a.shp")
    with pytest.raises(TrajFlowError, match="no coordinate system"):
        read_network(path, plane([0]))
