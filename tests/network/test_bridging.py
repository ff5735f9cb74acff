"""A road that the map draws straight, where it truly bends."""

import numpy as np
import pytest
from maps import network_in, plane, way_ids
from town import drive

from trajflow_core.geo.paths import Paths
from trajflow_core.network.bridging import match_and_bridge
from trajflow_core.network.matching import match
from trajflow_core.network.profiles import ROAD, WALKING
from trajflow_core.runtime.ragged import offsets_of

DRAWN = [[0, 8000], [8000, 11_000], [11_000, 20_000]]
BEND = [0, 8000, 9000 + 300j, 10_000 + 300j, 11_000, 20_000]
ELSEWHERE = [0, 8000, 8000 + 1500j, 11_000 + 1500j, 11_000, 20_000]


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    return network_in(tmp_path_factory.mktemp("map"), [(way, {"highway": "primary"}) for way in DRAWN])


def tracks(*ways):
    time, points = zip(*(drive(way, 0, 20, np.random.default_rng(0), 20) for way in ways), strict=True)
    return Paths(plane(np.concatenate(points)), offsets_of(np.array([*map(len, time)]))), np.concatenate(time)


def metres_on(found, edge):
    return found.metres[found.link >> 1 == edge].sum()


def test_a_misdrawn_road_keeps_its_traffic_and_the_trip_its_time(network):
    paths, time = tracks(BEND)
    plain, bridged = match(network, ROAD, paths, time), match_and_bridge(network, ROAD, paths, time)
    assert metres_on(plain, 1) < 1000 and metres_on(bridged, 1) == pytest.approx(3000, abs=5)
    assert way_ids(network, bridged.link) == [1, 2, 3]
    assert bridged.seconds.sum() == pytest.approx(time[-1], abs=0.01)
    assert 3000 / bridged.seconds[bridged.link == 2].sum() == pytest.approx(20, rel=0.03)


@pytest.mark.parametrize(("way", "profile"), [(ELSEWHERE, ROAD), (BEND, WALKING)])
def test_a_missing_road_and_a_walkers_own_way_stay_off_the_map(network, way, profile):
    assert metres_on(match_and_bridge(network, profile, *tracks(way)), 1) < 1000


def test_a_real_spur_off_the_map_is_not_charged_to_the_road(network):
    found = match_and_bridge(network, ROAD, *tracks([0, 9000, 9000 + 2000j, 9050, 20_000]))
    on = found.link >= 0
    assert found.metres[on].sum() / found.seconds[on].sum() == pytest.approx(20, rel=0.05)


def test_each_trip_is_matched_as_it_would_be_alone(network):
    ways = [DRAWN[0], BEND, ELSEWHERE, BEND[::-1], DRAWN[2]]
    together = match_and_bridge(network, ROAD, *tracks(*ways))
    alone = [match_and_bridge(network, ROAD, *tracks(way)) for way in ways]
    assert np.diff(together.offsets).tolist() == [len(one.link) for one in alone]
    for column in range(4):
        assert np.array_equal(together[column], np.concatenate([one[column] for one in alone]))
