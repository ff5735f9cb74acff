"""The map matcher on simulated trips, whose true links are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree

from trajflow_core import simulate_network
from trajflow_core.geo.paths import Paths
from trajflow_core.network import read_network
from trajflow_core.network.matching import match
from trajflow_core.network.profiles import PROFILES, profile_of
from trajflow_core.runtime.ragged import items_of, row_of
from trajflow_core.simulation import movement
from trajflow_core.simulation.country import japan
from trajflow_core.simulation.modes import MODES
from trajflow_core.simulation.people import Population
from trajflow_core.simulation.routing import routes


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    simulate_network(path := tmp_path_factory.mktemp("map") / "tokyo.osm.pbf", "central-tokyo")
    return read_network(path)


def true_links(network, start, end):
    """The link that holds each step from a point to the next, found by position alone."""
    points, edge = network.paths.points, row_of(network.offsets)
    first = np.flatnonzero(np.diff(edge) == 0)
    steps = np.r_[np.c_[points[first], points[first + 1]], np.c_[points[first + 1], points[first]]]
    distance, nearest = KDTree(steps.view(float)).query(np.c_[start, end].view(float))
    return np.where(distance < 3, np.r_[2 * edge[first], 2 * edge[first] + 1][nearest], -1)


def metres_by_mode(network, interval, monkeypatch, people=150):
    """True metres, matched metres, and those that are both: on the same link, in the same direction."""
    monkeypatch.setattr(movement, "SECONDS_BETWEEN_FIXES", np.full(len(MODES), interval))
    country, random, totals = japan(), np.random.default_rng(0), {}
    tours = Population(country, "central-tokyo").tours(np.arange(people), random)
    all_edges, all_offsets = routes(country, *tours[["origin", "destination", "mode"]].to_numpy().T.copy())
    for mode, name in enumerate(MODES):
        rows = np.flatnonzero((tours["mode"] == mode) & (np.diff(all_offsets) >= movement.MIN_EDGES))
        chosen, offsets = items_of(all_offsets, rows)
        edges, own = all_edges[chosen], tours.iloc[rows]
        ends = country.head, country.tail
        trips = movement.fixes_along(country, edges, offsets, ends, own, own["depart"].to_numpy(), random)
        start, end = (country.points[nodes[edges]] for nodes in ends)
        true = pd.Series(np.abs(end - start) * np.cos(np.radians(35.68)))
        true = true.groupby([row_of(offsets), true_links(network, start, end)]).sum()
        found = match(network, PROFILES.index(profile_of(name, 0)), Paths.of(trips), trips.time)
        found = pd.Series(found.metres).groupby([row_of(found.offsets), found.link]).sum()
        both = pd.concat([true, found], axis=1).fillna(0).min(axis=1).drop(-1, level=1, errors="ignore")
        totals[name] = {"true": true.sum(), "matched": found.sum(), "both": both.sum()}
    return pd.DataFrame(totals).T


@pytest.mark.parametrize(("interval", "least"), [(15, 0.98), (60, 0.98)])
def test_the_matcher_recovers_the_true_links_of_each_mode(network, monkeypatch, interval, least):
    metres = metres_by_mode(network, interval, monkeypatch)
    assert (metres["both"] / metres["true"]).min() >= least
    assert (metres["both"] / metres["matched"]).min() >= least
