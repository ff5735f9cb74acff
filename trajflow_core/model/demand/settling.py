"""Drawing whatever a request leaves out: its ends, mode and departure."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ... import earth
from ...requests import Requests
from ...trips import local_times
from ..journeys import Journeys, hour_of
from .demand import SHORTEST_GAP, Demand
from .spots import Spots
from .zones import points_in_zones, zone_centres

ENDS = ("origin", "destination")


class Plan(NamedTuple):
    journeys: Journeys
    depart: np.ndarray  # seconds since 1970 UTC


def settle(
    requests: Requests,
    mode: np.ndarray,
    demand: Demand,
    spots: Spots,
    days: pd.DatetimeIndex,
    timezone: str,
    random: np.random.Generator,
) -> Plan:
    """`mode` is each request's position among the model's modes, or -1. `days` have no time zone."""
    table, mode = requests.table, mode.copy()
    ends = np.stack([places_of(requests, end) for end in ENDS], axis=1)
    kinds = (days.day_of_week >= 5).astype(int)
    # A kind of day that the data lacks is used only if no other is asked for.
    odds = (demand.per_day + 1e-9 * demand.per_day[:, ::-1].astype(float)) * np.bincount(kinds, minlength=2)
    weekend = _choose(np.broadcast_to(odds.sum(axis=0), (len(table), 2)), random)

    placed = ~np.isnan(ends[:, 0])
    for wanted in np.unique(mode[~placed]):
        rows = np.flatnonzero(~placed & (mode == wanted))
        chances = (odds * ((demand.mode == wanted) | (wanted < 0))[:, None]).ravel()
        journey, weekend[rows] = np.divmod(
            random.choice(len(chances), len(rows), p=chances / chances.sum()), 2
        )
        gap = SHORTEST_GAP * 2.0 ** demand.band[journey]
        ends[rows] = spots.pairs(demand.origin_keys[journey], demand.destination_keys[journey], gap, random)
        mode[rows] = demand.mode[journey]

    def draw_zone_ends(rows: np.ndarray, modes: np.ndarray) -> None:
        for side, end in enumerate(ENDS):
            if (zoned := rows & table[f"{end}_zone"].notna().to_numpy()).any():
                zones = table[f"{end}_zone"][zoned]
                ends[zoned, side] = points_in_zones(
                    zones, requests.zones, 2 * modes[zoned] + side, spots, random
                )

    if (open_mode := mode < 0).any():
        draw_zone_ends(open_mode, 0 * mode)  # provisional, for the distance that decides the mode
        mode[open_mode] = _choose(
            demand.mode_odds(np.abs(earth.wrapped(np.diff(ends[open_mode])[:, 0]))), random
        )
    draw_zone_ends(placed, mode)

    depart = table["depart"].to_numpy(copy=True)
    if (untimed := np.isnan(depart)).any():
        hours = demand.hour_odds(ends[untimed, 0], mode[untimed], weekend[untimed])
        clock = _clock(
            hours,
            table["from_hour"][untimed].fillna(0).to_numpy(),
            table["to_hour"][untimed].fillna(24).to_numpy(),
            random,
        )
        day = days[_choose(kinds == weekend[untimed, None], random)]
        depart[untimed] = _instants(day + pd.to_timedelta(clock, "s"), timezone)
    destination = ends[:, 0] + earth.wrapped(ends[:, 1] - ends[:, 0])
    hour = hour_of(local_times(depart, timezone))
    return Plan(Journeys(ends[:, 0], destination, mode, hour, table["duration"].to_numpy()), depart)


def places_of(requests: Requests, end: str) -> np.ndarray:
    """Each request's origin or destination in the plane: its point, a point of its zone, or NaN."""
    table = requests.table
    points = earth.to_plane(table[f"{end}_lat"].to_numpy(), table[f"{end}_lon"].to_numpy())
    if (zoned := table[f"{end}_zone"].notna().to_numpy()).any():
        points[zoned] = zone_centres(table[f"{end}_zone"][zoned], requests.zones)
    return points


def _choose(odds: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A column of each row, in proportion to its odds."""
    cumulative = np.cumsum(odds, axis=1)
    return (cumulative <= random.random((len(odds), 1)) * cumulative[:, -1:]).sum(axis=1)


def _clock(
    odds: np.ndarray, earliest: np.ndarray, latest: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Whole seconds after midnight, by the odds of each hour, within spans that may cross midnight."""
    latest = np.where(latest < earliest, latest + 24, latest)
    edges = np.clip(np.arange(49), earliest[:, None], latest[:, None])
    hour = _choose(np.tile(odds, 2) * np.diff(edges), random).clip(max=47)
    start, end = np.take_along_axis(edges, np.c_[hour, hour + 1], axis=1).T * 3600
    return np.floor(random.uniform(start, end) + 1e-6) % 86400


def _instants(clock_times: pd.DatetimeIndex, timezone: str) -> np.ndarray:
    """Seconds since 1970 UTC. A time that daylight saving repeats is the first; one it skips, an hour on."""
    first = np.ones(len(clock_times), bool)
    zoned = clock_times.tz_localize(timezone, ambiguous=first, nonexistent=pd.Timedelta(hours=1))
    return (zoned - pd.Timestamp(0, tz="UTC")).total_seconds().to_numpy()
