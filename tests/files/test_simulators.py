"""Demand for other programs, and the zones that it is counted in."""

import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import openmatrix
import pyproj
import pytest
import shapely
import sumo
from bridges import EASTWARD, NORTHWARD, RAILWAY, ROADS, WESTWARD, trips_along
from files.rides import assert_same, two_rides
from maps import STREET, osm_text

from trajflow_core import TrajFlowError, read_trips, write_trips
from trajflow_core.files import journey_request, read_od_matrix
from trajflow_core.files.demand import mesh, squares

ROUND_ABOUT = [-500, 0, 600j, 1500 + 600j, 1500, 2000]
FIVE_MODES = trips_along(
    (ROUND_ABOUT, 0.02),
    (WESTWARD, 0.01, "TRAIN"),
    (NORTHWARD, 0.03, "WALK"),
    (EASTWARD, 0.04, "BIKE"),
    (WESTWARD, 0.05, "BUS"),
)


def run(program, folder, *arguments):
    home = {"SUMO_HOME": sumo.SUMO_HOME}
    command = [Path(sumo.SUMO_HOME, "bin", program), *arguments]
    done = subprocess.run(command, cwd=folder, env=os.environ | home, capture_output=True, text=True)
    assert done.returncode == 0 and "Error" not in done.stderr, done.stderr


@pytest.mark.parametrize("keep_route", [False, True])
def test_sumo_runs_all_five_modes(tmp_path, keep_route):
    (tmp_path / "map.osm").write_text(osm_text([*((points, STREET) for points, _ in ROADS), RAILWAY]))
    advice = write_trips(FIVE_MODES, tmp_path / "trips.xml", keep_route=keep_route)
    junctions = ["--mapmatch.junctions"] * keep_route
    assert [flag in one.text for flag, one in zip(junctions, advice, strict=True)] == [True] * keep_route
    run("netconvert", tmp_path, "--osm-files", "map.osm", "-o", "net.xml")
    run("duarouter", tmp_path, "-n", "net.xml", "-r", "trips.xml", "-o", "routes.xml", *junctions)
    run("sumo", tmp_path, "-n", "net.xml", "-r", "routes.xml", "--tripinfo-output", "done.xml")
    done = ElementTree.parse(tmp_path / "done.xml")
    assert {person.get("type") for person in done.iter("personinfo")} == {"WALK", "TRAIN"}
    assert {vehicle.get("vType") for vehicle in done.iter("tripinfo")} == {"CAR", "BIKE", "BUS"}
    edges = ElementTree.parse(tmp_path / "routes.xml").find("vehicle[@type='CAR']/route").get("edges").split()
    assert ("5" in edges, "2" in edges) == (keep_route, not keep_route)  # North Bridge, and Old Bridge


def test_matsim_plans_have_a_leg_between_two_activities_in_metres(tmp_path):
    trips = replace(FIVE_MODES, table=FIVE_MODES.table.assign(trip_id=['<"&', *"bcde"]))
    assert write_trips(trips, tmp_path / "a.plans.xml") == []
    population = ElementTree.parse(tmp_path / "a.plans.xml").getroot()
    assert [leg.get("mode") for leg in population.iter("leg")] == ["car", "pt", "walk", "bike", "pt"]
    start, leg, end = population.find("person/plan")
    assert (population.find("person").get("id"), start.tag, end.tag) == ('<"&', "activity", "activity")
    assert (start.get("end_time"), leg.get("trav_time")) == ("00:01:12", "00:06:10")
    crs = population.find("attributes/attribute[@name='coordinateReferenceSystem']").text
    place = pyproj.Transformer.from_crs(crs, 4326).transform(float(start.get("x")), float(start.get("y")))
    assert place == pytest.approx((trips.lat[0], trips.lon[0]), abs=1e-5)
    (advice,) = write_trips(read_trips(two_rides()), tmp_path / "b.plans.xml")
    assert "2 days" in advice.text


def test_openmatrix_reads_omx_and_so_does_trajflow(tmp_path):
    write_trips(read_trips(two_rides()).take([0, 0, 1]), path := tmp_path / "a.omx", period=3)
    with openmatrix.open_file(path) as file:
        zone = file.mapping("zone")
        assert file.list_matrices() == ["BIKE_6-9", "CAR_6-9"]
        assert file["BIKE_6-9"][zone[53393526], zone[53393536]] == np.sum(file["BIKE_6-9"]) == 2
    table = read_od_matrix(path).table
    assert table["mode"].tolist() == ["BIKE", "BIKE", "CAR"]
    assert table.loc[0, ["origin_zone", "from_hour", "to_hour"]].tolist() == ["53393526", 6, 9]


def test_another_programs_omx_needs_a_choice_and_leads_to_no_other_file(tmp_path):
    with openmatrix.open_file(path := tmp_path / "a.omx", "w") as file:
        file["demand"], file["time"] = np.array([[0, 2.4], [0.6, 0]]), np.ones((2, 2))
        file.create_mapping("district", [1, 1])
        file.create_mapping("number", [5339, 5340])
        file.data["elsewhere"] = h5py.ExternalLink("b.omx", "/data/demand")
    with pytest.raises(TrajFlowError, match=r"matrices are: demand, time\.") as raised:
        read_od_matrix(path)
    assert raised.value.options[0][:2] == ("layer", "demand")
    assert read_od_matrix(path, layer="demand").table["origin_zone"].tolist() == ["5339", "5339", "5340"]


@pytest.mark.parametrize("ending", ["od.csv", "omx"])
def test_beyond_the_mesh_an_od_table_has_squares_that_read_back(tmp_path, ending):
    assert write_trips(FIVE_MODES.take([0]), tmp_path / f"a.{ending}") == []
    requests = read_od_matrix(tmp_path / f"a.{ending}")
    (name,) = requests.table["origin_zone"]
    assert requests.zones[name].contains(shapely.Point(FIVE_MODES.lon[0], FIVE_MODES.lat[0]))
    assert journey_request(name, name).zones == {name: requests.zones[name]}


def test_squares_hold_their_points_and_are_square_everywhere():
    lat, lon = np.random.default_rng(0).uniform([-80, -179], [80, 179], (200, 2)).T
    west, south, east, north = np.transpose([*map(squares.bounds_of, squares.names_at(lat, lon, 500))])
    assert ((west <= lon) & (lon <= east) & (south <= lat) & (lat <= north)).all()
    for side in (north - south, (east - west) * np.cos(np.radians(lat))):
        assert 111_195 * side == pytest.approx(500, 0.001)


def test_mesh_codes_of_2_and_5_km_are_unions_of_those_of_1_km():
    for code, (first, last) in {
        "533946245": ("53394624", "53394635"),
        "5339463": ("53394650", "53394694"),
    }.items():
        assert mesh.bounds_of(code) == pytest.approx((*mesh.bounds_of(first)[:2], *mesh.bounds_of(last)[2:]))
    assert mesh.bounds_of("533946135") is None


def test_geojson_is_cut_at_the_antimeridian_and_reads_back_whole(tmp_path):
    trips = read_trips(two_rides())
    lon = np.r_[179.997, 179.999, -179.997, -180, 179.999, 179.998, trips.lon[6:]]
    write_trips(trips := replace(trips, lon=lon), path := tmp_path / "a.geojson")
    cut, whole = (feature["geometry"] for feature in json.loads(path.read_text())["features"])
    assert (cut["type"], len(cut["coordinates"]), whole["type"]) == ("MultiLineString", 3, "LineString")
    assert cut["coordinates"][0][-1] == pytest.approx(
        [180, 35.6 + 1.25 * 0.002698, 0, trips.time[1] + 15], 1e-7
    )
    assert all(np.ptp(np.array(piece)[:, 0]) < 1 for piece in cut["coordinates"])
    assert_same(read_trips(path), trips)
