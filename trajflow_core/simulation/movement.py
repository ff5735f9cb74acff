"""Tours become GPS fixes: a route, speeds with stops and rush hours, and a receiver's errors."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from ..data.trips import Trips
from ..geo import earth
from ..runtime.ragged import items_of, offsets_of, row_of
from .country import Country
from .modes import BUS, CAR, MODES, SECONDS_BETWEEN_FIXES, SPEED, TRAIN
from .people import FIRST_MONDAY, TIMEZONE
from .routing import routes

MIN_EDGES = 3
MAX_FIXES = 500
GPS_ERROR = 6  # in the plane: about 5 m on the ground
ERROR_CORRELATION = 0.7  # from one fix to the next


def trips_of(country: Country, tours: pd.DataFrame, rng: np.random.Generator) -> Trips:
    """Two trips for each tour that has a route: there, and back the same way after the stay."""
    edges, offsets = routes(country, *tours[["origin", "destination", "mode"]].to_numpy().T.copy())
    routed = np.flatnonzero(np.diff(offsets) >= MIN_EDGES)
    chosen, offsets = items_of(offsets, routed)
    edges, tours = edges[chosen], tours.iloc[routed]

    route = row_of(offsets)
    forwards = edges[offsets[route] + offsets[route + 1] - 1 - np.arange(len(edges))]
    depart = tours["depart"].to_numpy()
    there = fixes_along(country, forwards, offsets, (country.tail, country.head), tours, depart, rng)
    depart = there.time[there.last] + tours["stay"].to_numpy()
    back = fixes_along(country, edges, offsets, (country.head, country.tail), tours, depart, rng)
    return Trips.concat([there, back]).take(np.arange(2 * len(there)).reshape(2, -1).T.ravel())


def fixes_along(
    country: Country,
    edges: np.ndarray,
    offsets: np.ndarray,
    ends: tuple[np.ndarray, np.ndarray],
    tours: pd.DataFrame,
    depart: np.ndarray,
    rng: np.random.Generator,
) -> Trips:
    """What a receiver records along routes, whose edges run from `ends[0]` to `ends[1]`."""
    mode, trip = tours["mode"].to_numpy(), row_of(offsets)
    trip_factor = rng.lognormal(0, np.where(mode == TRAIN, 0.04, 0.12)) * np.where(
        np.isin(mode, [BUS, CAR]), congestion_factor(depart), 1
    )
    speed = (
        SPEED[mode[trip], country.road_class[edges]] * trip_factor[trip] * rng.lognormal(0, 0.08, len(edges))
    )
    moving = country.weighted_length[edges] / speed + 0.01
    # A train makes every stop; a light is red half the time.
    standing = country.delay[edges] * np.where(mode[trip] == TRAIN, 1, rng.uniform(-4, 4, len(edges)).clip(0))
    standing[offsets[1:] - 1] = 0  # nobody waits to arrive

    # All trips share one clock, with three moments an edge: reach it, move off, leave it.
    clock = np.c_[np.full(len(edges), 0.01), standing + 0.01, moving].cumsum()
    place = country.points[np.c_[ends[0][edges], ends[0][edges], ends[1][edges]]].ravel()
    begin, end = clock[3 * offsets[:-1] + 1], clock[3 * offsets[1:] - 1]
    interval = np.maximum(SECONDS_BETWEEN_FIXES[mode], np.ceil((end - begin) / (MAX_FIXES - 1)))
    fixes = offsets_of(np.ceil((end - begin) / interval).astype(int) + 1)
    trip = row_of(fixes)
    elapsed = (np.arange(len(trip)) - fixes[trip]) * interval[trip]
    points = np.interp(np.minimum(begin[trip] + elapsed, end[trip]), clock, place)

    innovations = rng.normal(0, GPS_ERROR * np.sqrt(1 - ERROR_CORRELATION**2), (len(trip), 2)) @ [1, 1j]
    lat, lon = earth.from_plane(points + lfilter([1], [1, -ERROR_CORRELATION], innovations))
    table = pd.DataFrame({"user_id": tours["person"].astype(str).array, "mode": MODES[mode]})
    return Trips(table, fixes, np.round(depart)[trip] + elapsed, lat.round(5), lon.round(5), TIMEZONE)


def congestion_factor(time: np.ndarray) -> np.ndarray:
    """The share of their free speed that road vehicles keep."""
    day, hour = np.divmod((time - FIRST_MONDAY) / 3600, 24)
    rush = np.exp(-((hour - 8) ** 2) / 2) + np.exp(-((hour - 18) ** 2) / 3)
    return 1 - 0.3 * rush * (day % 7 < 5)
