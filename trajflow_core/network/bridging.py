"""Matching vehicles across the places where a map draws their road badly.

A road that is drawn straight between junctions can lie hundreds of metres from its fixes. The matcher leaves
the map there, so that road would lose its traffic. Such a trip is routed along its own fixes instead.
"""

import numpy as np

from ..geo.paths import Paths
from ..harmonize import rdp_keypoints
from ..runtime.compiled import kernel
from ..runtime.parallel import in_slices
from ..runtime.ragged import items_of, offsets_of, row_of
from .matching import Matches, match, prior_costs
from .network import Network
from .profiles import BUS, ROAD
from .routes import Routes
from .routing import EITHER_WAY, Guides, OffRoad, route
from .search import OFF

MOST_OFF = 0.25  # of a trip's way: with more off the map, its roads are missing rather than misdrawn
MOST_RATIO = 1.1  # of a route's length and the matched one
KEYPOINTS, CORRIDOR = 20, 0.01  # the route keeps close to the fixes
OFF_ROAD = OffRoad(rate=3.0, rejoining=300.0)


def match_and_bridge(network: Network, profile: int, paths: Paths, time: np.ndarray) -> Matches:
    """As `matching.match`. Each trip's pieces depend on that trip alone."""
    found = match(network, profile, paths, time)
    trip, off = row_of(found.offsets), found.link == OFF
    joins = ~off & (np.r_[True, off[:-1]] | (np.diff(trip, prepend=-1) != 0))
    length, off_metres = (np.bincount(trip, found.metres * mask, len(paths)) for mask in (1, off))
    rows = np.flatnonzero((np.bincount(trip, joins, len(paths)) > 1) & (off_metres < MOST_OFF * length))
    if profile not in (ROAD, BUS) or not len(rows):
        return found
    routes = _along_fixes(network, profile, paths, rows)
    is_better = routes.total(routes.metres * (routes.link == OFF)) < off_metres[rows]
    ratio = routes.total(routes.metres) / length[rows]
    is_better &= (ratio < MOST_RATIO) & (1 / ratio < MOST_RATIO)  # a shorter one has cut off a real spur
    return _replaced(found, rows[is_better], routes.take(np.flatnonzero(is_better)), network)


def _along_fixes(network: Network, profile: int, paths: Paths, rows: np.ndarray) -> Routes:
    costs = prior_costs(network, profile)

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
    seconds = _timed(metres, offsets, found.metres[old], found.seconds[old], old_offsets)
    share = np.where(link == OFF, 0, metres / network.length[link]).clip(max=1)

    source = np.arange(len(found.offsets) - 1)
    source[rows] = len(source) + np.arange(len(rows))
    pieces, offsets = items_of(np.r_[found.offsets, found.offsets[-1] + offsets[1:]], source)
    columns = zip(found[:4], (link, share, metres, seconds + 1e-6), strict=True)
    return Matches._make([*(np.r_[was, now.astype(was.dtype)][pieces] for was, now in columns), offsets])


@kernel
def _timed(
    metres: np.ndarray, offsets: np.ndarray, old_metres: np.ndarray, old_seconds: np.ndarray, old: np.ndarray
) -> np.ndarray:
    """No sum runs from one trip into the next, so that not even rounding depends on another person."""
    seconds = np.zeros(len(metres))
    for trip in range(len(offsets) - 1):
        scale = old_metres[old[trip] : old[trip + 1]].sum() / metres[offsets[trip] : offsets[trip + 1]].sum()
        piece, left = offsets[trip], scale * metres[offsets[trip]]
        for was in range(old[trip], old[trip + 1]):
            share = 1.0  # of the old piece, still to hand out
            while share * old_metres[was] > left and piece < offsets[trip + 1] - 1:
                seconds[piece] += left / old_metres[was] * old_seconds[was]
                share, piece = share - left / old_metres[was], piece + 1
                left = scale * metres[piece]
            seconds[piece] += share * old_seconds[was]
            left = max(0.0, left - share * old_metres[was])
    return seconds
