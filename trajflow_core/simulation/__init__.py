"""Simulated Japanese trips, for trying the product without real data. They prove nothing about quality."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ..data.regions import within
from ..data.trips import Trips
from ..errors import TrajFlowError
from .movement import travel
from .network import japan
from .people import DAYS, Population

MAX_TRIPS = 5_000_000
PEOPLE_PER_BATCH = 1000


def simulate(n: int, seed: int = 0, region: str = "japan") -> Trips:
    """`n` simulated trips inside a region of Japan: a week of outings for each of many people."""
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
        outings = population.outings(np.arange(people, people + more), rng)
        trips = within(travel(japan(), outings, rng), region).take(slice(n - made))
        table = trips.table.assign(trip_id=pd.RangeIndex(made, made + len(trips)).astype(str))
        people, made = people + more, made + len(trips)
        if len(trips):
            yield replace(trips, table=table[["trip_id", "user_id", "mode"]], notes={"simulated": "true"})
