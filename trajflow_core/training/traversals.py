"""Matching training trips to the network, within a share of the time budget."""

from typing import NamedTuple

import numpy as np

from ..geo.paths import Paths
from ..model.links.groups import PERIOD_HOURS
from ..network import Network
from ..network.bridging import match_and_bridge
from ..network.profiles import NONE, profiles_of_modes
from ..network.search import OFF
from ..runtime.groups import groups_of
from ..runtime.ragged import row_of
from . import processes
from .run import TrainingRun
from .training_set import TrainingSet

MOST_FIXES, FIXES_AT_ONCE = 4_000_000, 100_000
TIME_SHARE = 0.25
USUAL_COVERAGE, PRIOR_TRIPS = 0.9, 3


class Traversals(NamedTuple):
    """One mode's travel on links, summed by period."""

    link: np.ndarray
    period: np.ndarray
    metres: np.ndarray
    seconds: np.ndarray
    coverage: float  # see LinkModel


def profiles_of(data: TrainingSet) -> list[int]:
    speed = data.trips.length / data.trips.ends.duration
    return list(profiles_of_modes(data.trips.ends.table["mode"].to_numpy(), speed, data.profiles).values())


def match_trips(
    data: TrainingSet, network: Network, profiles: list[int], run: TrainingRun
) -> list[Traversals]:
    """For each mode. Trips come in random order, so that those matched in time are a fair sample."""
    order = np.random.default_rng(run.seed).permutation(len(data.trips))
    before = np.cumsum(data.trips.sizes[order]) - data.trips.sizes[order]
    order, chunk = order[before < MOST_FIXES], before[before < MOST_FIXES] // FIXES_AT_ONCE
    trips, mode = data.trips.take(order).load(), data.conditions.mode[order]
    period = (data.conditions.hour[order] // PERIOD_HOURS).astype(np.int64)
    parts: list[list[tuple[np.ndarray, ...]]] = [[] for _ in profiles]
    deadline = run.seconds + TIME_SHARE * run.budget
    for this in np.unique(chunk):
        for m in np.unique(mode[chunk == this]):
            if profiles[m] != NONE:
                rows = np.flatnonzero((chunk == this) & (mode == m))
                some = trips.take(rows)
                found = match_and_bridge(network, profiles[m], Paths.of(some), some.time)
                trip, on = row_of(found.offsets), found.link != OFF
                share = np.bincount(trip, found.metres * on) / np.bincount(trip, found.metres)
                own = rows[trip[on]]
                parts[m].append((found.link[on], period[own], found.metres[on], found.seconds[on], share))
        run.report_progress()
        if processes.broadcast(run.seconds > deadline):
            break
    return [_summed(part) for part in parts]


def _summed(parts: list[tuple[np.ndarray, ...]]) -> Traversals:
    link, period, metres, seconds, share = (
        map(np.concatenate, zip(*parts, strict=True)) if parts else [np.zeros(0, np.int64)] * 5
    )
    group, first = groups_of(link, period)
    coverage = (share.sum() + PRIOR_TRIPS * USUAL_COVERAGE) / (np.count_nonzero(share) + PRIOR_TRIPS)
    return Traversals(
        link[first],
        period[first],
        np.bincount(group, metres),
        np.bincount(group, seconds),
        coverage,
    )
