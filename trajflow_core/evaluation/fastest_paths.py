"""The reference that a map gives: each real trip's ends, joined by the fastest path."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..data.dataset import TRIPS_PER_BATCH, TripDataset
from ..data.trips import Trips
from ..geo import earth
from ..geo.paths import Paths
from ..network import Network, read_network
from ..network.area import points_along
from ..network.fastest import FastestPaths
from ..network.profiles import NONE, profiles_of_modes
from ..network.routes import Routes
from ..network.search import OFF
from ..runtime.ragged import offsets_of, row_of

LEAST_STEP_SECONDS = 0.001  # so that the clock rises at every point


def fastest_paths(
    real: TripDataset, network: str | Path | Network, profiles: Mapping[str, str]
) -> tuple[TripDataset, float]:
    """The trips, under the real ones' ids, and the share of them that follow any link."""
    ends, mode = real.ends, real.ends.table["mode"].to_numpy()
    by_mode = profiles_of_modes(mode, real.length / ends.duration, profiles)
    profile, lines = ends.table["mode"].map(by_mode).to_numpy(), Paths.of(ends)
    if not isinstance(network, Network):
        network = read_network(network, points_along(lines)[0])
    points, routed = lines.points.reshape(-1, 2), []

    def batches(network: Network) -> Iterator[Trips]:
        for this in np.unique(profile).tolist():
            rows = np.flatnonzero(profile == this)
            if this == NONE:
                yield ends.take(rows)
                continue
            router = FastestPaths(network, this)
            for some in np.split(rows, range(TRIPS_PER_BATCH, len(rows), TRIPS_PER_BATCH)):
                routes = router.between(points[some])
                routed.append(np.count_nonzero(routes.total(routes.link != OFF)))
                yield _timed(routes, router.speed, ends.take(some), real.sizes[some])

    return TripDataset.of(batches(network)), sum(routed) / len(ends)


def _timed(routes: Routes, speed: np.ndarray, ends: Trips, sizes: np.ndarray) -> Trips:
    """With as many fixes as the real trips, evenly spaced in time, so that both cut corners alike.

    Off the links a route keeps its mean speed on them. With no link, it takes the real trip's time.
    """
    on, offsets = routes.link != OFF, routes.paths.offsets
    seconds = on * routes.metres / speed[routes.link]
    on_links, length = routes.total(on * routes.metres), routes.total(routes.metres)
    pace = np.where(on_links > 0, routes.total(seconds), ends.duration) / np.where(
        on_links > 0, on_links, length + 1e-9
    )
    seconds = np.where(on, seconds, routes.metres * pace[routes.trip]) + LEAST_STEP_SECONDS
    clock = np.cumsum(seconds) - seconds
    start, end = clock[offsets[:-1]], clock[offsets[1:] - 1]
    trip = row_of(fixes := offsets_of(sizes))
    share = (np.arange(len(trip)) - fixes[trip]) / (sizes - 1)[trip]
    lat, lon = earth.from_plane(
        np.interp(start[trip] + share * (end - start)[trip], clock, routes.paths.points)
    )
    time = ends.time[ends.first][trip] + share * np.maximum(end - start, 1)[trip]
    return replace(ends, offsets=fixes, time=time, lat=lat, lon=lon)
