"""Simulated Japanese trips, for trying the product without real data. They prove nothing about quality."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ..data.regions import within
from ..data.trips import Trips
from ..errors import TrajFlowError
from .country import japan
from .movement import trips_of
from .osm import simulate_network
from .people import DAYS, Population

__all__ = ["simulate", "simulate_batches", "simulate_network"]

MAX_TRIPS = 5_000_000
PEOPLE_PER_BATCH = 1000


def simulate(n: int, seed: int = 0, region: str = "japan") -> Trips:
    """Simulate trips in Japan: a week of tours from home for each of many people.

    Args:
        n: how many trips.
        seed: the same seed gives the same trips.
        region: "central-tokyo", "tokyo-metropolis", "japan" or "SOUTH,WEST,NORTH,EAST".

    Example:
        >>> simulate(1000, region="central-tokyo").to_pandas()
    """
    return Trips.concat(list(simulate_batches(n, seed, region)))


def simulate_batches(n: int, seed: int = 0, region: str = "japan") -> Iterator[Trips]:
    """The trips that `simulate` gives, some people at a time."""
    if not 1 <= n <= MAX_TRIPS:
        raise TrajFlowError(f"The number of trips must be from 1 to {MAX_TRIPS:,}, not {n:,}.")
    if seed < 0:
        raise TrajFlowError(f"The seed must be 0 or more, not {seed}.")
    population, rng = Population(japan(), region), np.random.default_rng(seed)
    people, made = 0, 0
    while made < n:
        more = min(PEOPLE_PER_BATCH, 20 + (n - made) // DAYS)
        tours = population.tours(np.arange(people, people + more), rng)
        trips = within(trips_of(japan(), tours, rng), region).take(slice(n - made))
        table = trips.table.assign(trip_id=pd.RangeIndex(made, made + len(trips)).astype(str))
        people, made = people + more, made + len(trips)
        if len(trips):
            yield replace(trips, table=table[["trip_id", "user_id", "mode"]], notes={"simulated": "true"})
