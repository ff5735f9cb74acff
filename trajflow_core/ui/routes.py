"""Trips as they are drawn: along their streets, where lines from fix to fix would cut corners."""

from dataclasses import replace

import numpy as np

from ..data.trips import Trips
from ..model import Model
from ..network import Network
from ..network.matched_links import with_matched_links
from ..network.network import PER_DEGREE
from ..network.passes import Passes
from ..network.profiles import NONE
from ..runtime.ragged import items_of, offsets_of, row_of

SPARSE = 45  # seconds between fixes, from which they no longer show a trip's streets
WHOLE = 0.98  # of a link's length, for a pass to go from end to end


def needs_matching(trips: Trips, model: Model) -> bool:
    seconds = trips.duration.sum() / (len(trips.time) - len(trips))
    return model.network is not None and trips.links is None and bool(seconds >= SPARSE)


def matched(trips: Trips, model: Model) -> Trips:
    assert model.network is not None
    profiles = dict.fromkeys(trips.table["mode"].unique(), NONE) | model.profiles
    return with_matched_links(trips, model.network, profiles)


def along_links(trips: Trips, network: Network) -> Trips:
    """With a link's own points in place of the fixes, wherever a trip travels the whole link."""
    if trips.links is None:
        return trips
    passes = Passes.of(trips.links)
    passes = passes.take(passes.metres >= WHOLE * network.length[passes.link])
    if not len(passes.link):
        return trips
    points, offsets = items_of(network.offsets, passes.link >> 1)
    own = row_of(offsets)
    place, last = np.arange(len(own)) - offsets[own], np.diff(offsets)[own] - 1
    points = np.where(passes.link[own] & 1, points + last - 2 * place, points)
    seconds = passes.seconds[own] + place / last * (passes.until - passes.seconds)[own].astype(float)

    # On one clock, on which each trip begins after the one before has ended.
    start = np.r_[0, np.cumsum(trips.duration + 1)]
    of_fix, departure = row_of(trips.offsets), trips.time[trips.first]
    clock = start[of_fix] + trips.time - departure[of_fix]
    latest = np.searchsorted(start[passes.trip] + passes.seconds, clock, "right") - 1
    kept = (latest < 0) | (clock > (start[passes.trip] + passes.until)[latest])
    kept[trips.first] = kept[trips.last] = True
    is_new = np.append(True, (np.diff(network.lat[points]) != 0) | (np.diff(network.lon[points]) != 0))
    points, of_point = points[is_new], passes.trip[own[is_new]]
    seconds = seconds[is_new].clip(1e-3, trips.duration[of_point] - 1e-3)  # between the trip's own ends

    order = np.argsort(np.r_[clock[kept], start[of_point] + seconds], kind="stable")
    return replace(
        trips,
        offsets=offsets_of(np.bincount(np.r_[of_fix[kept], of_point])),
        time=np.r_[trips.time[kept], departure[of_point] + seconds][order],
        lat=np.r_[trips.lat[kept], network.lat[points] / PER_DEGREE][order],
        lon=np.r_[trips.lon[kept], network.lon[points] / PER_DEGREE][order],
    )
