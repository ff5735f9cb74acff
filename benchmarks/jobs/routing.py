"""A route for each test trip's request, against scipy's Dijkstra, on one core each: the best of three."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

import trajflow_core as api
from trajflow_core.geo.paths import Paths
from trajflow_core.network import Network
from trajflow_core.network.fastest import FastestPaths, without_fragments
from trajflow_core.network.profiles import ROAD

from ..inputs import Setup
from ..measuring import Measurement, Results, call, timed
from ..rows import Row, speedup_row

PEER_REQUESTS = 100
SPEEDUP = 30  # the target


class Roads:
    """A network as scipy takes it. It knows nothing of turns."""

    def __init__(self, network: Network, seconds: np.ndarray) -> None:
        """`seconds` are by link."""
        links = np.flatnonzero(without_fragments(network, network.allows(ROAD)))
        links = links[np.argsort(seconds[links])]
        ends = network.edges[["tail", "head"]].to_numpy().ravel()
        # Of links between the same nodes the quickest is kept, since scipy would add them up.
        (tail, head), first = np.unique([ends[links], ends[links ^ 1]], axis=1, return_index=True)
        links, shape = links[first], (ends.max() + 1,) * 2
        self.seconds, self.link = (csr_array((own, (tail, head)), shape) for own in (seconds[links], links))
        points = network.graph.head_point[links]
        self._nodes, self._tree = head, KDTree(np.c_[points.real, points.imag])

    def nearest_nodes(self, points: np.ndarray) -> np.ndarray:
        return self._nodes[self._tree.query(np.stack([points.real, points.imag], axis=-1))[1]]

    def nodes_between(self, origin: int, destinations: np.ndarray) -> Iterator[list[int]]:
        before = dijkstra(self.seconds, indices=origin, return_predecessors=True)[1]
        for destination in destinations:
            nodes = [destination]
            while before[nodes[-1]] >= 0:
                nodes.append(before[nodes[-1]])
            yield nodes[::-1]


def run(setup: Setup) -> Iterator[Row]:
    inputs = setup.default_model(on_network=True), setup.trips("test")
    theirs = call(with_scipy, *inputs, cores=1).checked()
    yield Row("scipy's Dijkstra", theirs, f"{rate(theirs):,.0f} routes/s")
    for what, side in {"a model's routes": with_model, "fastest paths": with_fastest_paths}.items():
        ours = call(side, *inputs, cores=1)
        yield speedup_row(what, ours, rate(ours) / rate(theirs), SPEEDUP, f"{rate(ours):,.0f} routes/s")


def rate(measure: Measurement) -> float:
    return measure.results.get("routes", 0) / measure.seconds


def ends_of(trips: str) -> np.ndarray:
    return Paths.of(api.read_trips(trips).ends).points.reshape(-1, 2)


def with_scipy(model: str, trips: str) -> Results:
    """At the map's speeds. Building the graph and finding the ends' nodes are not timed."""
    network = api.load_model(model).network
    roads = Roads(network, (network.length / network.free_speed(ROAD)).astype(float))
    pairs = roads.nearest_nodes(ends_of(trips)[:PEER_REQUESTS])
    seconds, routes = timed(lambda: [next(roads.nodes_between(pair[0], pair[1:])) for pair in pairs], 3)
    return {"seconds": seconds, "routes": len(routes)}


def with_fastest_paths(model: str, trips: str) -> Results:
    router, ends = FastestPaths(api.load_model(model).network, ROAD), ends_of(trips)
    return {"seconds": timed(lambda: router.between(ends), 3)[0], "routes": len(ends)}


def with_model(folder: str, trips: str) -> Results:
    """All that generating does between the flow's curves and the timing of their routes."""
    from trajflow_core.model.conditions import Conditions
    from trajflow_core.model.recipe import SamplingOptions

    model, random = api.load_model(folder), np.random.default_rng(0)
    recipe, conditions = model.recipe, Conditions.of(api.read_trips(trips), model.modes)
    curves = recipe.curves(conditions, SamplingOptions(), random)
    seconds, _ = timed(lambda: recipe.routes(curves, conditions, random, recipe.links), 3)
    return {"seconds": seconds, "routes": len(conditions)}
