"""Attacks that read a model's atlas, as anyone who holds its folder can."""

from collections.abc import Iterator

import numpy as np

from ..geo import grid
from ..geo.paths import Paths
from ..model.atlas.atlas import ANY_MODE, Atlas
from ..model.atlas.visits import steps_of, visits_of
from ..model.conditions import Conditions
from ..runtime.groups import groups_of
from .targets import Targets

LEVELS = (0, 1, 2, 4)
MIN_PASS = 0.25  # of a cell's width: a shorter pass may have been rounded away
BUSY = 12  # other people, beyond whom a cell is simply busy


def on_atlas(atlas: Atlas, modes: list[str], targets: Targets) -> dict[str, np.ndarray]:
    """Evidence from the cells that each trip passes, and from the headings that it passes them in."""
    count = len(targets.trips)
    cells, counts, headings, passed = np.zeros((4, count))
    table = np.r_[atlas.passes, np.zeros_like(atlas.passes[:1])]  # the last row is for unknown cells
    least = table.min(axis=1)
    for trip, keys, heading in _passes(modes, targets):
        rows = grid.rows_among(atlas.keys, keys)
        known, passes = rows < len(atlas.keys), table[rows, heading]
        directed = passes - least[rows]  # less the amount that is spread evenly over all headings

        # Where few others go, the atlas more often has a cell or heading, or more passes, with the target.
        cell, person = groups_of(keys)[0], targets.person[trip]
        in_cell, in_heading = (_others_at(place, person) for place in (cell, groups_of(cell, heading)[0]))
        cells += np.bincount(trip, _centred(known, in_cell) + _centred(known, in_heading), count)
        amount = np.log(passes.clip(MIN_PASS / 4, BUSY) * directed.clip(MIN_PASS / 4, BUSY))
        counts += np.bincount(trip, _centred(amount, in_heading), count)
        headings += np.bincount(trip, _centred(directed > 0, in_heading), count)
        passed += np.bincount(trip, minlength=count)
    passed = np.maximum(passed, 1)
    return {
        "atlas cells": cells / passed,
        "atlas counts": counts / passed,
        "atlas headings": headings / passed,
    }


def _passes(modes: list[str], targets: Targets) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Trip, key and heading of each pass, as the atlas would have counted it, in each level and layer."""
    paths, mode = Paths.of(targets.trips), Conditions.of(targets.trips, modes).mode
    steps = steps_of(paths, targets.trips.time, np.arange(len(paths)))
    for level in LEVELS:
        *visits, amounts = visits_of(steps, np.array([level]), 0, 1)
        trip, keys, heading = (column[amounts.real >= MIN_PASS] for column in visits)
        for layer in [mode[trip] + 1] + [ANY_MODE] * (len(modes) > 1):
            yield trip, keys | grid.key_of(0, 0, layer), heading


def _others_at(place: np.ndarray, person: np.ndarray) -> np.ndarray:
    """For each pass, how many other people pass the same place, up to BUSY."""
    return np.minimum(np.bincount(place[groups_of(place, person)[1]])[place] - 1, BUSY)


def _centred(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Each value less the mean of its group."""
    return values - np.bincount(group, values)[group] / np.bincount(group)[group]
