import numpy as np
import pandas as pd
import pytest
from bridges import EASTWARD, NORTHWARD, WESTWARD, at, trips_along
from maps import network_in

from trajflow_core import TrajFlowError, volumes
from trajflow_core.files.demand.counts import read_counts
from trajflow_core.network.passes import Passes
from trajflow_core.network.profiles import ROAD
from trajflow_core.planning.calibration import CountFit

TRIPS = trips_along(*[(EASTWARD, 8), (WESTWARD, 8), (NORTHWARD, 8), (EASTWARD, 17, "BUS")] * 200)


def test_counts_are_met_by_direction_mode_and_hour(network):
    counts = pd.concat(
        [
            at(750, count=3000, direction="EB", hours="7-9"),
            at(750, count=1500, direction="270"),
            at(750, count=1000, mode="bus"),
            at(300j, count=2000, link="A-12"),
            at(300j, count=None),
        ]
    )
    found = volumes(TRIPS, network=network, counts=counts, by="mode")
    assert found.fit.table["fitted"].tolist() == pytest.approx([3000, 1500, 1000, 2000], 0.06)
    bridge = found.table.query("name == 'Old Bridge'")
    assert bridge["trips"].tolist() == pytest.approx(found.fit.table["fitted"][[2, 0, 1]].tolist())
    assert volumes(TRIPS, network=network, counts=counts, total=9000).total == pytest.approx(9000)


def test_a_count_is_never_judged_by_a_fit_that_saw_it(network):
    def held_out(count):
        counts = pd.concat([at(750, count=count), at(300j, count=100)])
        return volumes(TRIPS, network=network, counts=counts).fit.table["held_out"]

    low, high = held_out(100), held_out(900)
    assert low[0] == high[0] and low[1] < high[1]
    thin = volumes(TRIPS.take(slice(4)), network=network, counts=at(750, count=5))
    assert "none could be kept out" in str(thin.fit) and "Only about 3 of" in thin.advice[-1].text


def test_geh_is_of_hourly_flows():
    fit = CountFit(pd.DataFrame({"hours": [1, 2], "observed": [100, 400], "held_out": [150, 400]}))
    assert fit.geh().tolist() == pytest.approx([20**0.5, 0])
    assert fit.r2() == pytest.approx(1 - 50**2 / (2 * 150**2))


def test_a_point_counts_both_carriageways(tmp_path):
    motorway = {"highway": "motorway", "name": "M1"}
    ways = [
        ([0, 1000], motorway),
        ([1000 + 25j, 25j], motorway),
        ([1000 - 12j, -12j], {"highway": "service"}),
    ]
    network = network_in(tmp_path, ways)
    counts = pd.concat([at(500, count=1), at(500, count=1, link=0), at(500 + 25j, count=1, direction="west")])
    links = read_counts(counts, network, {"CAR": ROAD}).links
    assert network.describe(links[0])["way_id"].tolist() == [1, 2]
    assert links[1:].tolist() == [[0, -1], [links[0, 1], -1]]


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        (at(750), "no column named count"),
        (at(750, count="many"), "not a number of trips"),
        (at(750 + 300j, count=5), "Row 1: no link"),
        (at(750, count=5, direction="N"), "Row 1: no link"),
        (at(750, count=5, direction="up"), "not a direction"),
        (at(2500, count=5), "None of these trips passes"),
    ],
)
def test_counts_that_cannot_be_used_are_refused(network, counts, message):
    with pytest.raises(TrajFlowError, match=message):
        volumes(TRIPS.take(slice(4)), network=network, counts=counts)


def test_fifty_counts_of_a_skewed_demand_halve_the_error_on_fifty_other_links(tokyo):
    trips = tokyo.generate(3000)
    skew = 10 * (1 + 3 * (trips.lon[trips.first] < 139.74))
    passes = Passes.of(trips.links)
    truth, sampled = np.bincount(passes.link, skew[passes.trip]), np.bincount(passes.link)
    counted, others = np.random.default_rng(0).choice(np.flatnonzero(sampled >= 12), (2, 50), replace=False)
    found = volumes(trips, network=tokyo, counts=pd.DataFrame({"link": counted, "count": truth[counted]}))
    fitted = found.table.set_index("link")["trips"][others].to_numpy()
    scaled = sampled[others] * truth[counted].sum() / sampled[counted].sum()
    assert np.abs(fitted - truth[others]).mean() < np.abs(scaled - truth[others]).mean() / 2
    assert found.fit.r2() > found.fit.r2("scaled")
