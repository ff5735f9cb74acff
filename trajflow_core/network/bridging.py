"""Matching vehicles across the places where a map draws their road badly.

A road that is drawn straight between junctions can lie hundreds of metres from its fixes. The matcher leaves
the map there, so that road would lose its traffic. Such a trip is routed along its own fixes instead.
"""

import numpy as np

from ..geo.paths import Paths
from ..harmonize import rdp_keypoints
from ..runtime.parallel import in_slices
from ..runtime.ragged import items_of, offsets_of, row_of
from .matching import RIGHT_ANGLE, U_TURN, Matches, match, prior_rates
from .network import Network
from .profiles import BUS, ROAD
from .routes import Routes
from .routing import EITHER_WAY, Guides, OffRoad, route
from .search import OFF, Costs, turn_costs

MOST_OFF = 0.25  # of a trip's way: with more off the map, its roads are missing rather than misdrawn
MOST_LONGER = 1.1  # a route's length over the matched one
KEYPOINTS, CORRIDOR, OFF_ROAD = 20, 0.01, OffRoad(3.0, 300.0)


def match_across_gaps(network: Network, profile: int, paths: Paths, time: np.ndarray) -> Matches:
    """As `matching.match`. Each trip's pieces depend on that trip alone."""
    found = match(network, profile, paths, time)
    trip, off = row_of(found.offsets), found.link == OFF
    joins = ~off & (np.r_[True, off[:-1]] | (np.diff(trip, prepend=-1) != 0))
    length, gap = (np.bincount(trip, found.metres * mask, len(paths)) for mask in (1, off))
    rows = np.flatnonzero((np.bincount(trip, joins, len(paths)) > 1) & (gap < MOST_OFF * length))
    if profile not in (ROAD, BUS) or not len(rows):
        return found
    routes = _along_fixes(network, profile, paths, rows)
    is_better = routes.total(routes.metres * (routes.link == OFF)) < gap[rows]
    is_better &= routes.total(routes.metres) < MOST_LONGER * length[rows]
    return _replaced(found, rows[is_better], routes.take(np.flatnonzero(is_better)), network)


def _along_fixes(network: Network, profile: int, paths: Paths, rows: np.ndarray) -> Routes:
    costs = Costs(prior_rates(network, profile) * network.length, turn_costs(RIGHT_ANGLE, U_TURN), profile)

    def some(start: int, stop: int) -> Routes:
        fixes, offsets = items_of(paths.offsets, rows[start:stop])
        guides = Guides(paths.points[fixes], offsets, np.ones(len(fixes)))
        curves, facing = rdp_keypoints(Paths(*guides[:2]), KEYPOINTS), np.full(stop - start, EITHER_WAY)
        return route(network, costs, OFF_ROAD, guides, curves, facing, CORRIDOR, False)

    return Routes.concat(in_slices(some, len(rows)))


def _replaced(found: Matches, rows: np.ndarray, routes: Routes, network: Network) -> Matches:
    """With some trips' pieces taken from routes, and timed by the share of the way."""
    if not len(rows):
        return found
    first = np.flatnonzero(np.diff(routes.link, prepend=0) | np.diff(routes.trip, prepend=-1))
    link, metres = routes.link[first], np.add.reduceat(routes.metres, first) + 1e-3
    offsets = offsets_of(np.bincount(routes.trip[first]))
    old, old_offsets = items_of(found.offsets, rows)
    clock = np.r_[0, np.cumsum(found.seconds[old], dtype=float)]
    seconds = np.diff(np.interp(_progress(metres, offsets), _progress(found.metres[old], old_offsets), clock))
    share = np.where(link == OFF, 0, metres / network.length[link]).clip(max=1)

    source = np.arange(len(found.offsets) - 1)
    source[rows] = len(source) + np.arange(len(rows))
    pieces, offsets = items_of(np.r_[found.offsets, found.offsets[-1] + offsets[1:]], source)
    columns = zip(found[:4], (link, share, metres, seconds + 1e-6), strict=True)
    return Matches._make([*(np.r_[was, now.astype(was.dtype)][pieces] for was, now in columns), offsets])


def _progress(metres: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """At the start, and at the end of each piece: the number of trips completed, with its fraction."""
    return np.r_[0, np.cumsum(metres / np.add.reduceat(metres, offsets[:-1], dtype=float)[row_of(offsets)])]
