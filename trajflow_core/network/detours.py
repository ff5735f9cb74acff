"""Taking trips round closed links. Trips that use none are left as they are.

A blocked trip is given the cheapest open route between its ends, of which `splicing` takes the part it needs.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.hours import Hours, hours_after_midnight
from ..data.trips import Trips
from ..errors import Option, TrajFlowError
from ..geo.paths import Paths
from ..runtime.groups import groups_of
from ..runtime.parallel import in_slices
from ..runtime.ragged import offsets_of, row_of
from .fastest import NO_CORRIDOR, without_fragments
from .matching import prior_costs
from .network import Network
from .passes import Passes
from .routes import Routes
from .routing import Guides, OffRoad, route
from .search import OFF, Costs
from .splicing import EXTRA, Stretch, TimedRoutes, positions_at, spliced

CLOSURE_NOTE = (
    "Roads were closed. Trips that used them take detours, and those with no route are left out. "
    "Congestion is not modelled: a detour keeps its usual speed however many take it, and nobody changes "
    "mode, time or destination."
)
MOST_OFF_METRES = 300.0  # from an end on a closed link to the open network
# Leaving the network is a last resort, and there is no way back onto it.
LAST_RESORT = OffRoad(rate=100.0, rejoining=1e9, least_loop=1.0)
LEAST_SHARE = 1 / 16  # of a trip's links that a detour is free to change
GAP_FACTOR = 1.25  # by which the cheapest route is longer than a trip's own, where that crossed a gap
PACES = 0.8, 3.0  # the least and the most time that a trip takes on its detour, as a share of the usual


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
    speed = network.free_speed(profile)
    return ModeCosts(prior_costs(network, profile), lambda links, _: speed[links])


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

    def _rerouted(self, trips: Trips, avoided: np.ndarray, share: float = 1) -> tuple[Trips, np.ndarray]:
        """Trips of one mode round some closures, and a mask of those that found a way.

        A trip keeps more of its own route if it would otherwise gain time, since it had its reasons for a
        roundabout one; or if its route crossed a gap in the map, which the search would go round as well.
        """
        rerouted, has_route, crossed_gap = self._replanned(trips, avoided, share)
        quicker = rerouted.duration < trips.duration
        doubtful = np.flatnonzero(has_route & (quicker | crossed_gap))
        if share <= LEAST_SHARE or not len(doubtful):
            return rerouted, has_route
        again, found = self._rerouted(trips.take(doubtful), avoided, share / 2)
        better = found & (quicker[doubtful] | (again.duration < rerouted.duration[doubtful]))
        chosen = np.arange(len(trips))
        chosen[doubtful[better]] = len(trips) + np.flatnonzero(better)
        return Trips.concat([rerouted, again]).take(chosen), has_route

    def _replanned(
        self, trips: Trips, avoided: np.ndarray, share: float
    ) -> tuple[Trips, np.ndarray, np.ndarray]:
        """Free to change a share of the links before and after the closed ones.

        The masks are of the trips that found a way, and of those whose own the network cannot match.
        """
        mode, old = trips.table["mode"].iloc[0], Passes.of(trips.links)
        stretch = Stretch.around(old, self._closed(avoided)[old.link], share)
        speeds, waypoints = self.costs_of(mode).speeds, _waypoints(self.network, trips, old, stretch)
        routes, unhindered = (
            _cheapest(self.network, self._open_costs(mode, closures), waypoints)
            for closures in (avoided, np.zeros_like(avoided))
        )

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
        trips, off_metres = spliced(trips, old, stretch, TimedRoutes(routes, seconds, new))
        # An end that the map's own gaps cut off is no fault of the closure.
        off_anyway = unhindered.total(unhindered.metres * (unhindered.link == OFF))
        along = np.r_[0, np.cumsum(old.metres, dtype=float)]
        crossed_gap = unhindered.total(unhindered.metres) > GAP_FACTOR * (
            along[stretch.last + 1] - along[stretch.first]
        )
        return trips, off_metres <= MOST_OFF_METRES + off_anyway, crossed_gap

    def _closed(self, closures: np.ndarray) -> np.ndarray:
        """From a mask of the closures to one of the links."""
        return np.logical_or.reduce(
            [one.links & chosen for one, chosen in zip(self.closures, closures, strict=True)]
        )

    def _open_costs(self, mode: str, closures: np.ndarray) -> Costs:
        if (key := (mode, closures.tobytes())) not in self._open:
            costs = self.costs_of(mode).costs
            usable = without_fragments(self.network, np.isfinite(costs.link) & ~self._closed(closures))
            self._open[key] = costs._replace(
                link=np.where(usable, costs.link, np.float32(np.inf)), spread=0.0
            )
        return self._open[key]


def _waypoints(network: Network, trips: Trips, passes: Passes, stretch: Stretch) -> np.ndarray:
    """(trips, 3): where each stretch begins, where it is furthest out of its way, and where it ends.

    The search heeds the middle one only on a round trip, which would otherwise shrink to nothing.
    """
    paths, trip, every = Paths.of(trips), row_of(trips.offsets), np.arange(len(trips))
    seconds = trips.time - trips.time[trips.first][trip]
    since, until = passes.seconds[stretch.first], passes.until[stretch.last]
    # A trip's first and last links are travelled in part, so there the fixes say where it is.
    bounds, junction = offsets_of(np.bincount(passes.trip)), network.graph.head_point
    start, end = (positions_at(paths, seconds, every, when) for when in (since, until))
    start = np.where(stretch.first > bounds[:-1], junction[passes.link[stretch.first] ^ 1], start)
    end = np.where(stretch.last < bounds[1:] - 1, junction[passes.link[stretch.last]], end)
    through = np.abs(paths.points - start[trip]) + np.abs(paths.points - end[trip])
    through[(seconds < since[trip]) | (seconds > until[trip])] = 0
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


def _running_total(steps: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """At each point of some paths, the sum of the steps from its path's earlier points."""
    before = np.cumsum(steps) - steps
    return before - before[offsets[:-1]][row_of(offsets)]
