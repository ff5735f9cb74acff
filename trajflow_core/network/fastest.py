"""Fastest paths at the map's own speeds: what a map gives with nothing learned."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..geo.paths import Paths
from ..runtime.parallel import in_slices
from .network import Network
from .routes import Routes
from .routing import Guides, OffRoad, route
from .search import Costs, turn_costs

OFF_ROAD_SPEED = 0.3  # m/s: so slow that the straight line is taken only where the map offers no way
FEWEST_LINKS = 200  # in a connected piece of the map; a smaller one is a fragment that would strand a trip
NO_CORRIDOR = 1e9


class FastestPaths:
    """For one profile. They keep to one-way streets and turn restrictions, and turns take no time."""

    def __init__(self, network: Network, profile: int) -> None:
        self.network, self.speed = network, network.free_speed(profile)
        self.usable = without_fragments(network, network.allows(profile))
        # A metre costs 1 or more, so that A* never overestimates.
        top = float(self.speed[self.usable].max(initial=1))
        link = np.where(self.usable, network.length * top / self.speed, np.inf).astype(np.float32)
        self.costs = Costs(link, turn_costs(0, 0), profile)
        self.off_road = OffRoad(top / OFF_ROAD_SPEED, 0.0)

    def between(self, ends: np.ndarray) -> Routes:
        """`ends` are (trips, 2) points of the plane."""

        def some(start: int, stop: int) -> Routes:
            lines, count = Paths.through(ends[start:stop]), stop - start
            guides = Guides(lines.points, lines.offsets, np.ones(2 * count))
            facing = np.zeros(count, np.int64)
            return route(
                self.network, self.costs, self.off_road, guides, ends[start:stop], facing, NO_CORRIDOR, False
            )

        return Routes.concat(in_slices(some, len(ends)))


def without_fragments(network: Network, allowed: np.ndarray) -> np.ndarray:
    head = network.graph.head
    tail, nodes = head[np.arange(len(head)) ^ 1], int(head.max()) + 1
    links = coo_array((np.ones(allowed.sum()), (tail[allowed], head[allowed])), shape=(nodes, nodes))
    piece = connected_components(links, connection="strong")[1]
    inside = allowed & (piece[tail] == piece[head])
    size = np.bincount(piece[tail], inside)[piece[tail]]
    return inside & (size >= min(FEWEST_LINKS, size.max() / 10))
