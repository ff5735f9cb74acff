"""Attacks that read a model's tables, as anyone who holds its folder can: atlas, link costs and demand.

All ask one thing: does the table hold more at a trip's places than other people's use of them explains?
"""

from collections import defaultdict

import numpy as np
import pandas as pd

from ..geo import grid
from ..geo.paths import Paths
from ..model.atlas.atlas import ANY_MODE, Atlas
from ..model.atlas.visits import steps_of, visits_of
from ..model.conditions import Conditions
from ..model.demand import Demand
from ..model.links import LinkModel
from ..model.links.groups import group_keys
from ..model.links.link_model import BYTE_VALUES
from ..network.matching import match
from ..network.profiles import NONE
from ..network.search import OFF
from ..runtime.groups import groups_of
from ..runtime.ragged import row_of
from ..training.links import PACE
from .targets import Targets

LEVELS = (0, 1, 3, 5)  # of the grid, from 30 m to 1 km: those at which a protected model has releases
MIN_PASS = 0.25  # of a cell's width or a link's length: a shorter pass may have been rounded away
BUSY = 12  # other people, beyond whom a place is simply busy


def on_atlas(atlas: Atlas, targets: Targets, mode: np.ndarray) -> dict[str, np.ndarray]:
    """A protected atlas has no headings, and may lack fine levels or be empty. Those give no scores."""
    _, levels, layers = grid.parts_of(atlas.keys)
    table = np.pad(atlas.passes, [(0, 1), (0, 0)])  # the last row is for unknown cells
    directed = table > table.min(axis=1, keepdims=True)
    steps = steps_of(Paths.of(targets.trips), targets.trips.time, np.arange(len(mode)))
    scores: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(mode)))
    for level in np.intersect1d(LEVELS, levels):
        *visits, amounts = visits_of(steps, np.array([level]), 0, 1)
        trip, cells, heading = (column[amounts.real >= MIN_PASS] for column in visits)
        for layer in [mode[trip] + 1] + [ANY_MODE] * (ANY_MODE in layers):
            keys = cells | grid.key_of(0, 0, layer)
            rows, lane = grid.rows_among(atlas.keys, keys), groups_of(keys, heading)[0]
            scores["atlas cells"] += _excess(rows < len(atlas.keys), keys, trip, targets)
            passes = np.log(table[rows, heading] + MIN_PASS / 4)
            scores["atlas counts"] += _excess(passes, lane if directed.any() else keys, trip, targets)
            if directed.any():
                scores["atlas headings"] += _excess(directed[rows, heading], lane, trip, targets)
    return dict(scores)


def on_links(links: LinkModel, targets: Targets, mode: np.ndarray) -> dict[str, np.ndarray]:
    """A link that members took costs less than its speed, its class and its area would have it."""
    network, score = links.network, np.zeros(len(mode))
    class_in_area = groups_of(group_keys(network, np.arange(len(network.length)))[-2])[0]
    for this in np.unique(mode[links.profile[mode] != NONE]):
        rows, rate = np.flatnonzero(mode == this), BYTE_VALUES[links.rate[this]]
        some, allowed = targets.trips.take(rows), np.isfinite(rate)
        found = match(network, int(links.profile[this]), Paths.of(some), some.time)
        on = (found.link != OFF) & (found.share >= MIN_PASS)
        popularity = np.where(allowed, -np.log(rate * BYTE_VALUES[links.speed[this]] ** PACE), 0)
        popularity = _centred(popularity, 2 * class_in_area + allowed)
        score += _excess(popularity[found.link[on]], found.link[on], rows[row_of(found.offsets)][on], targets)
    return {"link costs": score}


def on_demand(demand: Demand, targets: Targets, mode: np.ndarray) -> dict[str, np.ndarray]:
    """The weight of a trip's ends, against that of their surroundings, and of its pair of ends."""
    conditions, trip = Conditions.of(targets.trips, []), np.arange(len(mode))
    ends = [
        (grid.codes_at(conditions.origin), 2 * mode),
        (grid.codes_at(conditions.destination), 2 * mode + 1),
    ]
    code, own_level, layer = grid.parts_of(demand.end_keys)
    score, least = np.zeros(len(mode)), np.median(demand.end_weights) / 4

    def keys_at(level: int) -> list[np.ndarray]:
        return [grid.key_of(codes, level, layers) for codes, layers in ends]

    def end_weights(level: int) -> np.ndarray:
        sums = (
            pd.Series(demand.end_weights * (own_level <= level))
            .groupby(grid.key_of(code, level, layer))
            .sum()
        )
        return sums.reindex(np.concatenate(keys_at(level)), fill_value=0).to_numpy()

    for level in LEVELS:
        contrast = np.log((end_weights(level) + least) / (end_weights(level + 2) / 16 + least))
        score += _excess(contrast, np.concatenate(keys_at(level)), np.tile(trip, 2), targets)
    pairs = pd.Series(demand.per_day.sum(axis=1)).groupby([demand.origin_keys, demand.destination_keys]).sum()
    for level in np.unique(grid.parts_of(demand.origin_keys)[1]):
        trips = pairs.reindex(pd.MultiIndex.from_arrays(keys_at(level)), fill_value=0).to_numpy()
        score += _excess(np.log1p(4 * trips / pairs.mean()), groups_of(*keys_at(level))[0], trip, targets)
    return {"demand": score}


def _excess(values: np.ndarray, place: np.ndarray, trip: np.ndarray, targets: Targets) -> np.ndarray:
    """By target trip, the mean of its places' values, each less that of places which as many others use.

    The fewer others use a place, the more it says of one person, and the more it weighs.
    """
    place = groups_of(place)[0]
    others = np.minimum(np.bincount(place[groups_of(place, targets.person[trip])[1]])[place] - 1, BUSY)
    sums = np.bincount(trip, _centred(values, others) / (1 + others), len(targets.person))
    return sums / np.bincount(trip, minlength=len(targets.person)).clip(1)


def _centred(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Each value less the mean of its group."""
    return values - np.bincount(group, values)[group] / np.bincount(group)[group]
