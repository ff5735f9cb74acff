"""Routing and matching, which share one search."""

import numpy as np
import pytest
from maps import STREET, grid_ways, in_metres, network_in, plane, way_ids
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from town import degrees

from trajflow_core.geo.paths import Paths
from trajflow_core.network.fastest import FastestPaths
from trajflow_core.network.matching import match
from trajflow_core.network.profiles import BUS, CYCLING, RAIL, ROAD, WALKING
from trajflow_core.network.rails import rail_distance_of
from trajflow_core.network.routes import Routes
from trajflow_core.network.routing import Guides, OffRoad, route
from trajflow_core.network.search import OFF, Costs, turn_costs
from trajflow_core.network.wrong_way import route_drivers


def along(corners, step):
    corners = np.asarray(corners, complex)
    distance = np.r_[0, np.cumsum(np.abs(np.diff(corners)))]
    return np.interp(np.linspace(0, distance[-1], round(distance[-1] / step) + 1), distance, corners)


def routed(network, corners, profile=ROAD, router=route):
    """Along a guide through some corners, at a cost of 1 a metre."""
    guide = plane(along(corners, 25))
    link = np.where(network.allows(profile), network.length, np.inf).astype(np.float32)
    guides = Guides(guide, np.array([0, len(guide)]), np.ones(len(guide)))
    curve = Paths.through(guide[None]).evenly_spaced(16)
    costs = Costs(link, turn_costs(30, 300), profile)
    return router(network, costs, OffRoad(8.0, 2000.0), guides, curve, np.zeros(1, np.int64), np.full(1, 0.5))


def matched(network, points, profile=ROAD):
    return match(network, profile, Paths.through(plane(points)[None]), 10.0 * np.arange(len(points)))


def both_ways(network, ends, profile):
    """The ways that routing and matching take between two points."""
    links = routed(network, ends, profile).link, matched(network, ends, profile).link
    return [way_ids(network, one) for one in links]


def test_fastest_paths_take_as_long_as_dijkstras(tmp_path):
    random = np.random.default_rng(0)
    tags = [
        {"maxspeed": random.choice([10, 30, 50]), "oneway": random.choice(["no"] * 4 + ["yes", "-1"])}
        for _ in range(220)
    ]
    network = network_in(
        tmp_path, [(points, STREET | more) for (points, _), more in zip(grid_ways(10), tags, strict=True)]
    )
    tail, head = (network.edges[names].to_numpy().ravel() for names in (["tail", "head"], ["head", "tail"]))
    allowed, speed = network.allows(ROAD), network.free_speed(ROAD)
    links = (network.length / speed)[allowed], (tail[allowed], head[allowed])
    seconds = dijkstra(coo_array(links, shape=(121, 121)).tocsr())
    a, b = random.choice(np.flatnonzero(np.isfinite(seconds[60] + seconds[:, 60])), (2, 300))
    place = np.zeros(len(seconds), complex)
    place[head] = network.graph.head_point
    routes = FastestPaths(network, ROAD).between(place[np.c_[a, b]])
    on = routes.link != OFF
    assert allowed[routes.link[on]].all()
    assert routes.metres[~on].sum() < 1
    np.testing.assert_allclose(routes.total(on * routes.metres / speed[routes.link]), seconds[a, b], atol=0.1)


def test_a_fragment_of_the_map_does_not_strand_a_fastest_path(tmp_path):
    network = network_in(tmp_path, [*grid_ways(5), ([90 + 90j, 110 + 90j], STREET)])
    routes = FastestPaths(network, ROAD).between(plane([[100 + 90j, 1000]]))
    assert routes.total(routes.metres) == pytest.approx(90 + 900, abs=2)


def route_between(network, ends, rates, spread=0.0):
    """A route for each of some (trips, 2) ends, at a cost for each metre of each edge."""
    lines = Paths.through(ends := plane(ends))
    link = (np.repeat(rates, 2) * network.length).astype(np.float32)
    guides, facing = Guides(lines.points, lines.offsets, np.ones(ends.size)), np.zeros(len(ends), np.int64)
    costs = Costs(link, turn_costs(30, 300), ROAD, spread)
    return route(network, costs, OffRoad(8.0, 2000.0), guides, ends, facing, 0.5)


def test_equal_ways_share_their_trips_and_a_dearer_one_gets_none(tmp_path):
    forks = [[200, 700 + side, 1200] for side in (20j, -20j, 60j)]
    network = network_in(tmp_path, [(way, STREET) for way in [[0, 200], *forks, [1200, 1400]]])
    ends = np.c_[np.linspace(0, 100, 400), np.full(400, 1400)]
    routes = route_between(network, ends, [1, 1, 1, 1.5, 1], spread=0.15)
    shares = [(routes.total(routes.link == 2 * edge) > 0).mean() for edge in (1, 2, 3)]
    assert shares == pytest.approx([0.5, 0.5, 0], abs=0.07)


def test_a_long_drive_finds_the_cheaper_motorway_though_another_begins_at_its_door(tmp_path):
    ways = [[-200, 0], [0, 20_000], [0, 800j], [800j, 19_000 + 800j, 20_000], [20_000, 20_200]]
    network = network_in(tmp_path, [(way, {"highway": "motorway", "oneway": "no"}) for way in ways])
    routes = route_between(network, [[-200, 20_200]], [1, 0.75, 1, 0.5, 1])
    assert way_ids(network, routes.link) == [1, 3, 4, 5]


# A direct way, 2, between two approaches, and a slightly longer one, 4.
DETOUR = [[-200, 0], [0, 600], [600, 800], [0, 100 + 150j, 500 + 150j, 600]]


@pytest.mark.parametrize(
    ("tags", "direct"),
    [
        ({}, {WALKING, CYCLING, ROAD, BUS}),
        ({"oneway": "yes"}, {WALKING, CYCLING, ROAD, BUS}),
        ({"oneway": "-1"}, {WALKING}),
        ({"oneway": "-1", "oneway:bicycle": "no"}, {WALKING, CYCLING}),
        ({"highway": "footway"}, {WALKING}),
        ({"highway": "busway"}, {BUS}),
        ({"highway": "", "railway": "rail"}, set()),
        ({"highway": "", "route": "ferry"}, {WALKING, CYCLING}),
    ],
)
def test_each_profile_takes_only_the_ways_open_to_it(tmp_path, tags, direct):
    network = network_in(
        tmp_path, [(way, STREET | (tags if n == 2 else {})) for n, way in enumerate(DETOUR, 1)]
    )
    for profile in (WALKING, CYCLING, ROAD, BUS):
        assert both_ways(network, [-150, 750], profile) == [[1, 2 if profile in direct else 4, 3]] * 2


@pytest.mark.parametrize(
    ("restriction", "direct"),
    [
        ((1, 0, 2, {"restriction": "no_straight_on"}), {WALKING}),
        ((1, 0, 4, {"restriction": "only_left_turn"}), {WALKING}),
        ((1, 0, 2, {"restriction": "no_straight_on", "except": "psv;bicycle"}), {WALKING, CYCLING, BUS}),
        ((1, 0, 2, {"restriction:bus": "no_straight_on"}), {WALKING, CYCLING, ROAD}),
        ((1, [2], 3, {"restriction": "no_straight_on"}), {WALKING}),
        ((1, [4], 3, {"restriction": "only_straight_on"}), {WALKING}),
        ((2, 0, 1, {"restriction": "no_straight_on"}), {WALKING, CYCLING, ROAD, BUS}),
        ((1, 0, 99, {"restriction": "only_right_turn"}), {WALKING, CYCLING, ROAD, BUS}),  # beyond the map
    ],
)
def test_turn_restrictions_bind_the_vehicles_that_they_name(tmp_path, restriction, direct):
    network = network_in(tmp_path, [(way, STREET) for way in DETOUR], [restriction])
    for profile in (WALKING, CYCLING, ROAD, BUS):
        assert both_ways(network, [-150, 750], profile) == [[1, 2 if profile in direct else 4, 3]] * 2


def test_a_way_in_a_restriction_stays_open_to_a_dearer_approach(tmp_path):
    ways = [[-300, 0], [0, 300], [300, 600], [600, 900], [0, 150 + 60j, 300]]
    restriction = (2, [3], 4, {"restriction": "no_straight_on"})
    network = network_in(tmp_path, [(way, STREET | {"oneway": "yes"}) for way in ways], [restriction])
    assert both_ways(network, [-250, 850], ROAD) == [[1, 5, 3, 4]] * 2


def test_trains_keep_to_the_rails_beside_a_road(tmp_path):
    network = network_in(tmp_path, [([0, 2000], STREET), ([30j, 2000 + 30j], {"railway": "rail"})])
    assert both_ways(network, [100 + 12j, 1900 + 12j], RAIL) == [[2]] * 2
    metres = rail_distance_of(network)(*degrees([500 + 130j, 900 + 630j, 5000]))
    np.testing.assert_allclose(metres, [100, 500, np.nan], atol=1)


@pytest.mark.parametrize("corners", [[100, 800, 800 + 600j, 600j, 0, 90], [100, 1000, 110]])
def test_a_loop_keeps_its_length(tmp_path, corners):
    routes = routed(network_in(tmp_path, grid_ways(5)), corners)
    assert routes.total(routes.metres) == pytest.approx(np.abs(np.diff(corners)).sum(), rel=0.1)
    assert routes.share(routes.link != OFF) > 0.99


def test_a_driver_keeps_to_a_bridge_that_is_drawn_the_wrong_way(tmp_path):
    ways = [([0, 2000], STREET), ([2500, 2000], STREET | {"oneway": "yes"}), ([2500, 6000], STREET)]
    network, guide = network_in(tmp_path, ways), [0, 3000 + 1000j, 6000]
    stranded, driven = (routed(network, guide, router=router) for router in (route, route_drivers))
    assert in_metres(stranded.paths.points).imag.max() > 900 > 1 > in_metres(driven.paths.points).imag.max()
    assert way_ids(network, driven.link) == [1, 3]


def test_a_hole_and_the_maps_edge_are_crossed_off_the_network(tmp_path):
    network, corners = (
        network_in(tmp_path, [([0, 1000], STREET), ([2000, 3000], STREET)]),
        [0, 1000, 1500 + 200j, 2000, 4000],
    )
    routes, pieces = routed(network, corners), matched(network, along(corners, 50))
    for link, metres in ((routes.link, routes.metres), (pieces.link, pieces.metres)):
        assert way_ids(network, link) == [1, 2]
        assert metres[link != OFF].sum() == pytest.approx(2000, abs=150)
        assert metres[link == OFF].sum() == pytest.approx(2077, abs=150)  # a fix's step at each of 3 changes
    assert routes.metres.sum() == pytest.approx(4077, abs=50)
    points = in_metres(routes.paths.points)
    np.testing.assert_allclose(points[[0, -1]], [0, 4000], atol=0.1)
    assert points.imag.max() > 190  # the guide's own bend


def test_far_from_the_map_a_route_is_its_guide_and_has_no_links(tmp_path):
    network, corners = network_in(tmp_path, grid_ways(1)), [9000, 9500, 9500 + 500j]
    routes = routed(network, corners)
    np.testing.assert_allclose(in_metres(routes.paths.points), along(corners, 25), atol=0.1)
    assert routes.links(np.array([0.0, 1]), np.array([0.0, 9]), np.array([0, 2])).to_pylist() == [[]]
    assert set(matched(network, corners).link) == {OFF}


def test_links_have_the_times_of_entering_and_leaving_and_the_metres_travelled():
    points = plane([0, 100, 150, 300, 400, 0, 50, 0, 200])
    routes = Routes(Paths(points, np.array([0, 5, 7, 9])), np.array([OFF, 7, 7, 4, OFF, OFF, OFF, 4, OFF]))
    progress, seconds = np.array([0, 0.5, 1, 0, 1, 0, 1]), np.array([0.0, 20, 100, 0, 5, 0, 30])
    links = routes.links(progress, seconds, np.array([0, 3, 5, 7])).to_pylist()
    found = [[[round(value) for value in link.values()] for link in trip] for trip in links]
    assert found == [[[7, 10, 60, 200], [4, 60, 100, 100]], [], [[4, 0, 30, 200]]]


def test_matching_shares_out_all_the_time_and_shrugs_off_an_outlier(tmp_path):
    network, points = network_in(tmp_path, grid_ways(3)), along([50, 400, 400 + 350j], 50)
    points[4] += 60j
    pieces = matched(network, points)
    assert way_ids(network, pieces.link) == [1, 2, 19, 20]
    assert pieces.metres.sum() == pytest.approx(700, abs=1)
    assert pieces.seconds.sum() == pytest.approx(140)


def test_a_trip_that_stands_still_is_matched_to_no_distance(tmp_path):
    pieces = matched(network_in(tmp_path, grid_ways(1)), [100, 100, 100])
    assert pieces.metres.sum() < 0.1
    assert pieces.seconds.sum() == pytest.approx(20)


def test_a_minor_road_that_the_search_left_behind_is_still_taken_where_it_is_the_only_way(tmp_path):
    dead_end = ([0, 6000 + 900j], {"highway": "motorway"})
    lanes = [([0, -500j], STREET), ([-500j, 3000 - 500j], STREET), ([3000 - 500j, 7000], STREET)]
    network = network_in(tmp_path, [dead_end, *lanes])
    assert way_ids(network, routed(network, [0, 7000]).link) == [2, 3, 4]
