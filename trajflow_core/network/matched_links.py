"""Finding the links of trips that do not know theirs."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..data.trips import Trips
from ..geo.paths import Paths
from ..runtime.ragged import row_of
from .bridging import match_and_bridge
from .network import Network
from .passes import Passes
from .profiles import NONE
from .search import OFF

LEAST_MATCHED_METRES = 1.0  # a trip that ends at a junction may be matched a hair's breadth beyond it


def with_matched_links(trips: Trips, network: Network, profiles: Mapping[str, int]) -> Trips:
    """The trips, with the links that they most likely took. `profiles` are by mode."""
    profile = trips.table["mode"].map(profiles).to_numpy()
    parts = [Passes(*np.zeros((5, 0), np.int64))]
    for this in np.unique(profile[profile != NONE]).tolist():
        rows = np.flatnonzero(profile == this)
        found = _matched(trips.take(rows), network, this)
        parts.append(found._replace(trip=rows[found.trip]))
    return replace(trips, links=Passes.merged(parts).to_arrow(len(trips)))


def _matched(trips: Trips, network: Network, profile: int) -> Passes:
    pieces = match_and_bridge(network, profile, Paths.of(trips), trips.time)
    trip, clock = row_of(pieces.offsets), np.r_[0, np.cumsum(pieces.seconds, dtype=float)]
    along = np.r_[0, np.cumsum(pieces.metres, dtype=float)]
    # A link is matched in several pieces if fixes lie along it.
    first = np.flatnonzero(np.diff(pieces.link, prepend=OFF) | np.diff(trip, prepend=-1))
    end, departure = np.append(first, len(trip))[1:], clock[pieces.offsets[trip[first]]]
    passes = Passes(
        trip[first],
        pieces.link[first],
        clock[first] - departure,
        clock[end] - departure,
        along[end] - along[first],
    )
    return passes.take((passes.link != OFF) & (passes.metres >= LEAST_MATCHED_METRES))
