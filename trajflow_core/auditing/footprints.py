"""Attacks that read a model's atlas, as anyone who holds its folder can."""

from collections.abc import Iterator

import numpy as np

from ..geo import grid
from ..harmonize import Paths
from ..model import Model
from ..model.atlas.atlas import ANY_MODE
from ..model.atlas.visits import steps_of, visits_of
from ..model.conditions import Conditions
from ..runtime.groups import groups_of
from .targets import Targets

LEVELS = (0, 1, 2, 4)
LEAST_WAY = 0.25  # of a cell's width: a shorter pass may have been rounded away
CROWD = 12  # other people, beyond whom a cell is simply busy


def footprints(model: Model, targets: Targets) -> dict[str, np.ndarray]:
    """Evidence from the cells that each trip passes, and from the headings that it passes them in."""
    atlas, count = model.recipe.atlas, len(targets.trips)
    cells, counts, headings, passed = np.zeros((4, count))
    table = np.r_[atlas.passes, np.zeros_like(atlas.passes[:1])]  # the last row is for unknown cells
    least = table.min(axis=1)
    for trip, keys, heading in _passes(model, targets):
        rows = grid.rows_among(atlas.keys, keys)
        known, passes = rows < len(atlas.keys), table[rows, heading]
        directed = passes - least[rows]  # what all headings have alike would hide those that are known

        # Where few others go, the atlas more often has a cell or heading, or more passes, with the target.
        cell, person = groups_of(keys)[0], targets.person[trip]
        in_cell, in_lane = (_others_at(place, person) for place in (cell, groups_of(cell, heading)[0]))
        cells += np.bincount(trip, _beyond(known, in_cell) + _beyond(known, in_lane), count)
        amount = np.log(passes.clip(LEAST_WAY / 4, CROWD) * directed.clip(LEAST_WAY / 4, CROWD))
        counts += np.bincount(trip, _beyond(amount, in_lane), count)
        headings += np.bincount(trip, _beyond(directed > 0, in_lane), count)
        passed += np.bincount(trip, minlength=count)
    passed = np.maximum(passed, 1)
    return {
        "atlas cells": cells / passed,
        "atlas counts": counts / passed,
        "atlas headings": headings / passed,
    }


def _passes(model: Model, targets: Targets) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Trip, key and heading of each pass, as the atlas would have counted it, in each level and layer."""
    paths, mode = Paths.of(targets.trips), Conditions.of(targets.trips, model.modes).mode
    steps = steps_of(paths, targets.trips.time, np.arange(len(paths)))
    for level in LEVELS:
        *visits, amounts = visits_of(steps, np.array([level]), 0, 1)
        trip, keys, heading = (column[amounts.real >= LEAST_WAY] for column in visits)
        for layer in [mode[trip] + 1] + [ANY_MODE] * (len(model.modes) > 1):
            yield trip, keys | grid.key_of(0, 0, layer), heading


def _others_at(place: np.ndarray, person: np.ndarray) -> np.ndarray:
    return np.minimum(np.bincount(place[groups_of(place, person)[1]])[place] - 1, CROWD)


def _beyond(values: np.ndarray, kind: np.ndarray) -> np.ndarray:
    return values - _usual(values, kind)


def _usual(values: np.ndarray, kind: np.ndarray) -> np.ndarray:
    """The mean among records of each record's kind."""
    return np.bincount(kind, values)[kind] / np.bincount(kind)[kind]
