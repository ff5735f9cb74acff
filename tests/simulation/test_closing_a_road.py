"""The simulator closes an avenue itself, which tests what a model predicts of that."""

import numpy as np
from scipy.spatial import KDTree

from trajflow_core import Requests, load_model, volumes
from trajflow_core.simulation.country import japan
from trajflow_core.simulation.modes import CAR
from trajflow_core.simulation.people import Population
from trajflow_core.simulation.routing import routes


def links_of_edges(country, network):
    """The link that each of the simulator's edges is a step of, or -1."""
    points, edge = network.graph.points, network.graph.edge_of
    first = np.flatnonzero(np.diff(edge) == 0)
    steps = np.r_[np.c_[points[first], points[first + 1]], np.c_[points[first + 1], points[first]]]
    ends = country.points[np.c_[country.tail, country.head]]
    found = KDTree(steps.view(float)).query(ends.view(float), distance_upper_bound=5)[1]
    return np.r_[2 * edge[first], 2 * edge[first] + 1, -1][found]


def correlations(model, name, people, cars):
    """Between the changes in cars on links: on all, and on those that stay open."""
    country, network = japan(), model.network
    link = links_of_edges(country, network)
    closed = (network.edges["name"] == name).to_numpy().repeat(2)
    steps = np.diff(network.offsets).repeat(2) - 1  # of each link
    tours = Population(country, "central-tokyo").tours(np.arange(people), np.random.default_rng(0))
    origin, destination, mode = tours.query(f"mode == {CAR}")[["origin", "destination", "mode"]].to_numpy().T

    def counted(length):
        there_and_back = np.r_[origin, destination], np.r_[destination, origin], np.r_[mode, mode]
        taken = link[routes(country._replace(weighted_length=length), *there_and_back)[0]]
        return np.bincount(taken + 1, minlength=len(closed) + 1)[1:] / steps

    length = country.weighted_length
    actual = counted(np.where((link >= 0) & closed[link], 1e6, length)) - counted(length)
    table = volumes(cars, network=model, close=[name]).table
    predicted = np.bincount(table["link"], table["change"], len(closed))
    return np.corrcoef(actual, predicted)[0, 1], np.corrcoef(actual[~closed], predicted[~closed])[0, 1]


def test_the_predicted_change_in_volumes_is_the_simulators():
    model = load_model("central-tokyo")
    cars = model.generate(Requests.of(mode="CAR").repeat(2500))
    assert correlations(model, "Sugikaze-dori", 8000, cars)[0] > 0.8
