"""Taking trips round closed links. Trips that use none are left as they are.

A blocked trip is given the cheapest open route between its ends. It keeps its own route up to the last link
that the two share before the closure, and again from the first that they share after it.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.hours import Hours, hours_after_midnight
from ..data.trips import Trips
from ..errors import Option, TrajFlowError
from ..geo import earth
from ..geo.paths import Paths
from ..runtime.groups import groups_of
from ..runtime.parallel import in_slices
from ..runtime.ragged import offsets_of, row_of
from .fastest import NO_CORRIDOR, without_fragments
from .matching import RIGHT_ANGLE, U_TURN, prior_rates
from .network import Network
from .passes import Passes
from .routes import Routes
from .routing import Guides, OffRoad, route
from .search import OFF, Costs, turn_costs

EXTRA = ("extra_minutes", "extra_km")  # columns of the trips' table, missing where a trip was not affected
CLOSURE_NOTE = (
    "Roads were closed. Trips that used them take detours, and those with no route are left out. "
    "Congestion is not modelled: a detour keeps its usual speed however many take it, and nobody changes "
    "mode, time or destination."
)
MOST_OFF_METRES = (
    300.0  # between the open network and the ends of a trip that begins or ends on a closed link
)
# Leaving the network is a last resort, and there is no way back onto it.
LAST_RESORT = OffRoad(rate=100.0, rejoining=1e9, least_loop=1.0)
PACES = 0.8, 3.0  # the least and the most time that a trip takes on its detour, as a share of the usual
DECIMALS = 6  # of a degree


class Closure(NamedTuple):
    links: np.ndarray  # a mask
    modes: frozenset[str]  # empty for all
    hours: Hours

    def applies_to(self, trips: Trips) -> np.ndarray:
        return trips.table["mode"].isin(self.modes).to_numpy() | (not self.modes)


class ModeCosts(NamedTuple):
    """How one mode chooses its links, and how fast it goes on them."""

    costs: Costs
    speeds: Callable[[np.ndarray, pd.DatetimeIndex], np.ndarray]  # m/s on some links, given the departures


def map_costs(network: Network, profile: int) -> ModeCosts:
    """What the map alone suggests."""
    link, speed = prior_rates(network, profile) * network.length, network.free_speed(profile)
    return ModeCosts(Costs(link, turn_costs(RIGHT_ANGLE, U_TURN), profile), lambda links, _: speed[links])


@dataclass(frozen=True, eq=False)
class Detours:
    network: Network
    closures: list[Closure]
    costs_of: Callable[[str], ModeCosts]
    _open: dict[tuple[str, bytes], Costs] = field(default_factory=dict, init=False)

    def stream(self, batches: Iterable[Trips]) -> Iterator[Trips]:
        """The batches after their detours, without those that are left empty."""
        any_left = False
        for batch in batches:
            if len(trips := self.taken_by(batch)[0]):
                any_left = True
                yield trips
        if not any_left:
            raise TrajFlowError("The closures leave none of these trips a route.", Option("close"))

    def taken_by(self, trips: Trips) -> tuple[Trips, np.ndarray]:
        """The trips that still have a route, with the columns EXTRA, and their positions among these."""
        table = trips.table.assign(**dict.fromkeys(EXTRA, np.nan))
        trips = replace(trips, table=table, notes=trips.notes | {"closure": CLOSURE_NOTE})
        rows, avoided, done = np.arange(len(trips)), np.zeros((len(trips), len(self.closures)), bool), []
        # A delayed trip may meet a closure that had not begun. Each round avoids at least one more.
        while (blocked := self._blocked(trips)).any():
            done.append((trips.take(~blocked), rows[~blocked]))
            trips, rows = trips.take(blocked), rows[blocked]
            avoided[rows] |= self._in_force(trips)
            group, firsts = groups_of(trips.table["mode"].to_numpy(), *avoided[rows].T)
            parts, kept = [], []
            for number, first in enumerate(firsts):
                rerouted, has_route = self._rerouted(trips.take(group == number), avoided[rows[first]])
                parts.append(rerouted.take(has_route))
                kept.append(rows[group == number][has_route])
            trips, rows = Trips.concat(parts), np.concatenate(kept)
        parts, kept = map(list, zip(*done, (trips, rows), strict=True))
        rows = np.concatenate(kept)
        return Trips.concat(parts).take(np.argsort(rows)), np.sort(rows)

    def _blocked(self, trips: Trips) -> np.ndarray:
        """A mask of the trips that enter a link while it is closed to them."""
        passes, blocked = Passes.of(trips.links), np.zeros(len(trips), bool)
        hour = hours_after_midnight(trips.local_departure())[passes.trip] + passes.seconds / 3600
        for closure in self.closures:
            on = np.flatnonzero(closure.links[passes.link])
            on = on[closure.hours.holds(hour[on]) & closure.applies_to(trips)[passes.trip[on]]]
            blocked[passes.trip[on]] = True
        return blocked

    def _in_force(self, trips: Trips) -> np.ndarray:
        """(trips, closures): whether one applies at any time while the other is under way."""
        start = hours_after_midnight(trips.local_departure())
        end = start + (trips.duration + 1) / 3600  # the links' times are rounded
        return np.stack([one.hours.overlaps(start, end) & one.applies_to(trips) for one in self.closures], 1)

    def _rerouted(self, trips: Trips, avoided: np.ndarray) -> tuple[Trips, np.ndarray]:
        """Trips of one mode round some closures, and a mask of those that found a way."""
        closed = np.any([one.links for one, chosen in zip(self.closures, avoided, strict=True) if chosen], 0)
        mode, old = trips.table["mode"].iloc[0], Passes.of(trips.links)
        costs, speeds = self.costs_of(mode)
        if (key := (mode, avoided.tobytes())) not in self._open:
            usable = without_fragments(self.network, np.isfinite(costs.link) & ~closed)
            self._open[key] = costs._replace(link=np.where(usable, costs.link, np.float32(np.inf)))
        routes = _cheapest(self.network, self._open[key], _waypoints(trips, old))

        # Each trip keeps its own pace, relative to the usual speeds.
        departure, on = trips.local_departure(), routes.link != OFF
        usual = np.bincount(old.trip, old.metres / speeds(old.link, departure[old.trip]))
        pace = np.clip(np.bincount(old.trip, old.until - old.seconds) / (usual + 1e-9), *PACES)
        speed = ((np.bincount(old.trip, old.metres) + 1e-9) / (usual + 1e-9))[routes.trip]
        speed[on] = speeds(routes.link[on], departure[routes.trip[on]])
        seconds = _running_total(routes.metres / speed * pace[routes.trip], routes.paths.offsets)
        progress = _running_total(routes.metres, routes.paths.offsets)
        progress /= routes.total(routes.metres + 1e-9)[routes.trip]
        new = Passes.of(routes.links(progress, seconds, routes.paths.offsets))
        return _spliced(trips, old, closed[old.link], _TimedRoutes(routes, seconds, new))


class _TimedRoutes(NamedTuple):
    routes: Routes
    seconds: np.ndarray  # at each point, from its route's first
    passes: Passes


def _waypoints(trips: Trips, passes: Passes) -> np.ndarray:
    """(trips, 3): where each joins the network, where it is furthest out of its way, and where it leaves.

    The search heeds the middle one only on a round trip, which would otherwise shrink to nothing.
    """
    paths, trip = Paths.of(trips), row_of(trips.offsets)
    bounds, every = offsets_of(np.bincount(passes.trip)), np.arange(len(trips))
    seconds = trips.time - trips.time[trips.first][trip]
    start = _points_at(paths, seconds, every, passes.seconds[bounds[:-1]])
    end = _points_at(paths, seconds, every, passes.until[bounds[1:] - 1])
    through = np.abs(paths.points - start[trip]) + np.abs(paths.points - end[trip])
    through[(seconds < passes.seconds[bounds[trip]]) | (seconds > passes.until[bounds[trip + 1] - 1])] = 0
    furthest = np.lexsort((through, trip))[trips.last]
    is_loop = through[furthest] > (1 + LAST_RESORT.least_loop) * np.abs(end - start)
    return np.c_[start, np.where(is_loop, paths.points[furthest], start), end]


def _cheapest(network: Network, costs: Costs, waypoints: np.ndarray) -> Routes:
    def some(start: int, stop: int) -> Routes:
        points = waypoints[start:stop]
        lines, facing = Paths.through(points), np.zeros(len(points), np.int64)
        guides = Guides(lines.points, lines.offsets, np.ones(points.size))
        return route(network, costs, LAST_RESORT, guides, points, facing, NO_CORRIDOR, False)

    return Routes.concat(in_slices(some, len(waypoints)))


def _spliced(
    trips: Trips, old: Passes, is_closed: np.ndarray, found: _TimedRoutes
) -> tuple[Trips, np.ndarray]:
    """The trips, with the stretch round their closed passes taken from the new routes."""
    routes, new, count = found.routes, found.passes, len(trips)
    old_bounds, new_bounds = (offsets_of(np.bincount(one.trip, minlength=count)) for one in (old, new))
    closed = np.flatnonzero(is_closed)
    first_closed, last_closed = (_one_each(old.trip, closed, count, last) for last in (False, True))

    # The new passes from j to k take the place of the old from `start` to `end`.
    before = _same_passes(new, old, np.arange(len(old.trip)) < first_closed[old.trip])
    j = _one_each(new.trip, np.flatnonzero(before >= 0), count, last=True)
    after = _same_passes(new, old, np.arange(len(old.trip)) > last_closed[old.trip])
    k = _one_each(
        new.trip, np.flatnonzero((after >= 0) & (np.arange(len(after)) >= j[new.trip])), count, False
    )
    start, end = _else(before, j, old_bounds[:-1]), _else(after, k, old_bounds[1:] - 1)
    new_from = _else(new.seconds, j, np.zeros(count))
    new_until = _else(new.until, k, found.seconds[routes.paths.offsets[1:] - 1])
    j, k = np.where(j < 0, new_bounds[:-1], j), np.where(k < 0, new_bounds[1:] - 1, k)

    leave, rejoin = old.seconds[start].astype(float), old.until[end].astype(float)
    delay = np.ceil(np.maximum(new_until - new_from, 1) - (rejoin - leave))
    at, new_at = np.arange(len(old.trip)), np.arange(len(new.trip))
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
        return _points_at(routes.paths, found.seconds, trip, along)

    trips = _with_new_fixes(replace(trips, table=table), leave, rejoin, delay, on_detour)
    taken = (found.seconds >= new_from[routes.trip]) & (found.seconds < new_until[routes.trip] - 0.01)
    off_metres = routes.total(routes.metres * (taken & (routes.link == OFF)))
    return replace(trips, links=passes.to_arrow(count)), (j <= k) & (off_metres <= MOST_OFF_METRES)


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
    start = seconds[_one_each(trip, np.flatnonzero(early), len(trips), last=True)]
    end = seconds[_one_each(trip, np.flatnonzero(late), len(trips), last=False)] + delay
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


def _one_each(trip: np.ndarray, positions: np.ndarray, trips: int, last: bool) -> np.ndarray:
    """Each trip's first or last of some rising positions, or -1."""
    chosen, ordered = np.full(trips, -1), positions[::-1] if last else positions
    owners, first = np.unique(trip[ordered], return_index=True)
    chosen[owners] = ordered[first]
    return chosen


def _else(values: np.ndarray, positions: np.ndarray, default: np.ndarray) -> np.ndarray:
    """The values at some positions, and the default where a position is -1."""
    return np.where(positions < 0, default, np.append(values, 0)[positions])


def _running_total(steps: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """At each point of some paths, the sum of the steps from its path's earlier points."""
    before = np.cumsum(steps) - steps
    return before - before[offsets[:-1]][row_of(offsets)]


def _points_at(paths: Paths, seconds: np.ndarray, trip: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where some trips are at the wanted times, given the `seconds` at their paths' points."""
    duration = seconds[paths.offsets[1:] - 1]
    start = np.cumsum(duration + 1) - duration  # on one clock, trip after trip
    clock = start[row_of(paths.offsets)] + seconds
    return np.interp(start[trip] + np.minimum(wanted, duration[trip]), clock, paths.points)
