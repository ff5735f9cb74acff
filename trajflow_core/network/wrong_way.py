"""Getting drivers past a link that the map points the wrong way.

Such a link on a bridge strands a route, which then follows its guide, perhaps across the water.
"""

import numpy as np

from ..runtime.ragged import items_of
from .network import Network
from .routes import Routes
from .routing import Guides, OffRoad, route
from .search import OFF, Costs

STRANDED_METRES = 1500.0  # off the network
WRONG_LINK = 2000.0  # the cost of each, beside its metres at the off-road rate, so that it is no short cut
RELUCTANCE = 4.0  # by which following the guide is dearer on the second try


def route_drivers(
    network: Network,
    costs: Costs,
    off_road: OffRoad,
    guides: Guides,
    curves: np.ndarray,
    facing: np.ndarray,
    corridor: np.ndarray,
) -> Routes:
    """As `route`. A stranded one may follow a road against its direction, which counts as off the network."""
    routes = route(network, costs, off_road, guides, curves, facing, corridor)
    rows = np.flatnonzero(_off_metres(routes) > STRANDED_METRES)
    if not len(rows):
        return routes
    is_wrong = np.isinf(costs.link) & np.isfinite(costs.link.reshape(-1, 2)[:, ::-1].ravel())
    lenient = np.where(is_wrong, off_road.rate * network.length + WRONG_LINK, costs.link).astype(np.float32)
    points, offsets = items_of(guides.offsets, rows)
    own = Guides(guides.points[points], offsets, RELUCTANCE * guides.weight[points])
    again = route(
        network, costs._replace(link=lenient), off_road, own, curves[rows], facing[rows], corridor[rows]
    )
    better = np.flatnonzero(_off_metres(again) < _off_metres(routes)[rows] / 2)
    chosen = np.arange(len(curves))
    chosen[rows[better]] = len(curves) + better
    again = Routes(again.paths, np.where(is_wrong[again.link], OFF, again.link).astype(np.int32))
    return Routes.concat([routes, again]).take(chosen)


def _off_metres(routes: Routes) -> np.ndarray:
    return routes.total(routes.metres * (routes.link == OFF))
