"""Putting a stretch of a new route into a trip, in place of its closed links.

The trip keeps its own route up to the last link that the two share before the closure, and again from the
first that they share after it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.trips import Trips
from ..geo import earth
from ..geo.paths import Paths
from ..runtime.ragged import offsets_of, row_of
from .passes import Passes
from .routes import Routes
from .search import OFF

EXTRA = ("extra_minutes", "extra_km")  # columns of the trips' table, missing where a trip was not affected
DECIMALS = 6  # of a degree


class TimedRoutes(NamedTuple):
    routes: Routes
    seconds: np.ndarray  # at each point, from its route's first
    passes: Passes


class Stretch(NamedTuple):
    """The part of each trip that may change, as positions among the passes."""

    first: np.ndarray
    first_closed: np.ndarray
    last_closed: np.ndarray
    last: np.ndarray

    @staticmethod
    def around(passes: Passes, is_closed: np.ndarray, share: float) -> "Stretch":
        """The closed passes, and a share of those before and after them."""
        bounds, closed = offsets_of(np.bincount(passes.trip)), np.flatnonzero(is_closed)
        first, last = (_per_trip(passes.trip, closed, len(bounds) - 1, last) for last in (False, True))
        before, after = np.ceil(share * np.array([first - bounds[:-1], bounds[1:] - 1 - last])).astype(int)
        return Stretch(first - before, first, last, last + after)


def spliced(trips: Trips, old: Passes, stretch: Stretch, found: TimedRoutes) -> tuple[Trips, np.ndarray]:
    """The trips, with the way round their closed passes taken from the new routes.

    Also that way's metres off the network, which are infinite if it has no link at all.
    """
    routes, new, count = found.routes, found.passes, len(trips)
    at, new_at = np.arange(len(old.trip)), np.arange(len(new.trip))
    new_bounds = offsets_of(np.bincount(new.trip, minlength=count))

    # The new passes from j to k take the place of the old from `start` to `end`.
    before = _same_passes(new, old, (stretch.first[old.trip] <= at) & (at < stretch.first_closed[old.trip]))
    j = _per_trip(new.trip, np.flatnonzero(before >= 0), count, last=True)
    after = _same_passes(new, old, (stretch.last_closed[old.trip] < at) & (at <= stretch.last[old.trip]))
    k = _per_trip(new.trip, np.flatnonzero((after >= 0) & (new_at >= j[new.trip])), count, last=False)
    start, end = _at_or(before, j, stretch.first), _at_or(after, k, stretch.last)
    new_from = _at_or(new.seconds, j, np.zeros(count))
    new_until = _at_or(new.until, k, found.seconds[routes.paths.offsets[1:] - 1])
    j, k = np.where(j < 0, new_bounds[:-1], j), np.where(k < 0, new_bounds[1:] - 1, k)

    leave, rejoin = old.seconds[start].astype(float), old.until[end].astype(float)
    delay = np.ceil(np.maximum(new_until - new_from, 1) - (rejoin - leave))
    passes = Passes.merged(
        [
            old.take(at < start[old.trip]),
            new.take((j[new.trip] <= new_at) & (new_at <= k[new.trip])).delayed(leave - new_from),
            old.take(at > end[old.trip]).delayed(delay),
        ]
    )
    extra_metres = np.bincount(passes.trip, passes.metres, count) - np.bincount(old.trip, old.metres)
    extra = pd.DataFrame(np.c_[delay / 60, extra_metres / 1000], columns=list(EXTRA))
    table = trips.table.assign(**(extra + trips.table[list(EXTRA)].fillna(0)).round(3))

    def on_detour(trip: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        along = np.clip(seconds - leave[trip] + new_from[trip], new_from[trip], new_until[trip])
        return positions_at(routes.paths, found.seconds, trip, along)

    trips = _with_new_fixes(replace(trips, table=table), leave, rejoin, delay, on_detour)
    taken = (found.seconds >= new_from[routes.trip]) & (found.seconds < new_until[routes.trip] - 0.01)
    off_metres = routes.total(routes.metres * (taken & (routes.link == OFF)))
    return replace(trips, links=passes.to_arrow(count)), np.where(j <= k, off_metres, np.inf)


def _with_new_fixes(
    trips: Trips,
    leave: np.ndarray,
    rejoin: np.ndarray,
    delay: np.ndarray,
    position: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> Trips:
    """New fixes, at each trip's own interval, in place of those between two times. The rest are delayed."""
    trip, departure = row_of(trips.offsets), trips.time[trips.first]
    seconds = trips.time - departure[trip]
    early = (seconds <= leave[trip]) & (seconds < trips.duration[trip])
    late = ~early & (seconds >= np.minimum(rejoin, trips.duration)[trip])
    start = seconds[_per_trip(trip, np.flatnonzero(early), len(trips), last=True)]
    end = seconds[_per_trip(trip, np.flatnonzero(late), len(trips), last=False)] + delay
    interval = trips.duration / (np.diff(trips.offsets) - 1)
    interval = np.where(interval < 1, interval, interval.round())
    offsets = offsets_of(np.round((end - start) / interval - 1).clip(0).astype(np.int64))
    own = row_of(offsets)
    added = start[own] + (np.arange(len(own)) - offsets[own] + 1) * interval[own]
    lat, lon = np.round(earth.from_plane(position(own, added)), DECIMALS)

    owner = np.r_[trip[early], own, trip[late]]
    order = np.argsort(owner, kind="stable")
    return replace(
        trips,
        offsets=offsets_of(np.bincount(owner)),
        time=np.r_[trips.time[early], departure[own] + added, (trips.time + delay[trip])[late]][order],
        lat=np.r_[trips.lat[early], lat, trips.lat[late]][order],
        lon=np.r_[trips.lon[early], lon, trips.lon[late]][order],
    )


def _same_passes(new: Passes, old: Passes, among: np.ndarray) -> np.ndarray:
    """For each new pass, one among the old by the same trip on the same link, or -1."""
    position = pd.Series(np.flatnonzero(among), (old.trip << 32 | old.link)[among])
    return position[~position.index.duplicated()].reindex(new.trip << 32 | new.link, fill_value=-1).to_numpy()


def _per_trip(trip: np.ndarray, positions: np.ndarray, trips: int, last: bool) -> np.ndarray:
    """Each trip's first or last of some rising positions, or -1."""
    chosen, ordered = np.full(trips, -1), positions[::-1] if last else positions
    owners, first = np.unique(trip[ordered], return_index=True)
    chosen[owners] = ordered[first]
    return chosen


def _at_or(values: np.ndarray, positions: np.ndarray, default: np.ndarray) -> np.ndarray:
    """The values at some positions, and the default where a position is -1."""
    return np.where(positions < 0, default, np.append(values, 0)[positions])


def positions_at(paths: Paths, seconds: np.ndarray, trip: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where some trips are at the wanted times, given the `seconds` at their paths' points."""
    duration = seconds[paths.offsets[1:] - 1]
    start = np.cumsum(duration + 1) - duration  # on one clock, trip after trip
    clock = start[row_of(paths.offsets)] + seconds
    return np.interp(start[trip] + np.minimum(wanted, duration[trip]), clock, paths.points)
