"""Calibrating costs, so that generated trips load each link, or each cell of the atlas, as the real ones did.

Each round generates a population, and adds step * (generated / observed passes - 1) to the logarithm of a
cost. It reads nothing of the data but those passes.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..geo import grid
from ..model.atlas.atlas import ANY_MODE
from ..model.atlas.building import build_atlas
from ..model.atlas.routing import FACTOR_STEP, TURNS, CellFactors
from ..model.atlas.visits import steps_of
from ..model.conditions import Conditions
from ..model.default import DefaultRecipe
from ..model.flow import Curves
from ..model.links.link_model import BYTE_VALUES, to_bytes
from ..network.search import OFF
from ..runtime.groups import groups_of
from .links import normalised
from .populations import from_curves, population, tracks_for
from .run import TrainingRun

CELL_ROUNDS, CELL_STEP = 9, 0.35
NOISY_ROUNDS, NOISY_STEP = 5, 0.15  # more would fit a protected atlas's noise
MOST_TRIPS, FEWEST_TRIPS = 8192, 256  # in a round
TRIPS_PER_SECOND = 20  # in a round, for each second of the budget
LINK_STEP, HALVING_ROUND = 0.14, 4
SMOOTHING = 2.0  # passes added to both sides, against the noise of small counts
LEAST_PASSES = 20  # through a cell, to calibrate it
LEAST_INTERVAL = 30.0  # seconds between generated fixes: more would only take time
MOST_EXCESS = 2.0  # that one round corrects for, or a link that no real trip used would be closed at once
TIME_SHARE = 0.15  # of the budget, which the flow leaves for tuning and calibration


def round_size(trips: int, run: TrainingRun) -> int:
    """How many to generate in a round, against so many observed."""
    return int(min(2 * trips, TRIPS_PER_SECOND * run.budget, MOST_TRIPS))


def with_calibrated_cells(recipe: DefaultRecipe, count: int, run: TrainingRun) -> DefaultRecipe:
    """To the atlas's own passes, in each heading."""
    atlas, (_, level, layer) = recipe.atlas, grid.parts_of(recipe.atlas.keys)
    rows = np.flatnonzero((level > 0) & (layer != ANY_MODE) & (atlas.volume >= LEAST_PASSES))
    if count < FEWEST_TRIPS or not recipe.use_atlas or not len(rows):
        return recipe
    keys, group = atlas.keys[rows], groups_of(level[rows], layer[rows])[0]
    # A protected atlas has no headings to tell apart.
    is_noisy = not np.ptp(atlas.passes, axis=1).any()
    turns = np.full_like(TURNS, TURNS.mean()) if is_noisy else TURNS
    rounds, step = (NOISY_ROUNDS, NOISY_STEP) if is_noisy else (CELL_ROUNDS, CELL_STEP)
    observed = atlas.passes[rows] @ turns
    interval = LEAST_INTERVAL if recipe.intervals.min() < LEAST_INTERVAL else None
    logs = np.zeros(observed.shape)
    logs[grid.rows_among(keys, recipe.cell_factors.keys)] = FACTOR_STEP * recipe.cell_factors.steps
    for turn in range(rounds):
        asked = population(recipe, count, seed := run.seed ^ (turn + 1))
        tracks = tracks_for(recipe, asked, seed, interval)[1]
        steps = steps_of(tracks.fixes, tracks.seconds, np.arange(len(asked)))
        found = build_atlas([steps], len(steps), asked.mode)
        generated = np.pad(found.passes, ((0, 1), (0, 0)))[grid.rows_among(found.keys, keys)] @ turns
        totals = [np.bincount(group, passes.sum(axis=1))[group, None] for passes in (generated, observed)]
        logs += step * _correction(generated, observed, totals[0] / totals[1], turn)
        whole = np.round(logs / FACTOR_STEP).clip(-127, 127).astype(np.int8)
        differs = np.abs(whole).max(axis=1) > 1
        recipe = recipe.changed(cell_factors=CellFactors(keys[differs], whole[differs]))
        if run.is_late():
            break
    return recipe


def with_calibrated_links(
    recipe: DefaultRecipe,
    observed: Callable[[np.ndarray], np.ndarray],
    count: int,
    rounds: range,
    run: TrainingRun,
    bounding: float = 0.0,
) -> DefaultRecipe:
    """`observed` gives the real (modes, links) passes, and may use the generated ones to estimate them.

    A generated trip counts as its length to the power of -`bounding` / 2, as a real one did in a release.
    """
    assert recipe.links is not None
    links, length, rate = recipe.links, recipe.links.network.length, BYTE_VALUES[recipe.links.rate]
    so_far = np.zeros(rate.shape)

    def metres_by_link(
        curves: Curves, asked: Conditions, random: np.random.Generator
    ) -> tuple[np.ndarray, ...]:
        routes = recipe.routes(curves, asked, random, links)[0]
        weight = (routes.total(routes.metres) + 100) ** (-min(bounding, 1) / 2)
        on, metres = routes.link != OFF, routes.metres * weight[routes.trip] / weight.mean()
        return asked.mode[routes.trip[on]] * len(length) + routes.link[on], metres[on]

    for turn in rounds:
        asked = population(recipe, max(count, FEWEST_TRIPS), seed := run.seed ^ (turn + 1))
        where, metres = from_curves(metres_by_link, recipe, asked, seed)
        generated = np.bincount(where, metres, rate.size).reshape(rate.shape) / length
        so_far = so_far / 2 + generated
        passes = observed(so_far + SMOOTHING / 10 * np.isfinite(rate))
        for mode in np.flatnonzero(generated.any(axis=1) & passes.any(axis=1)):
            scale = (generated[mode] @ length) / (passes[mode] @ length)
            factor = np.exp(LINK_STEP * _correction(generated[mode], passes[mode], scale, turn))
            rate[mode] = normalised(rate[mode] * factor, passes[mode] * length)
        links = replace(links, rate=to_bytes(rate))
        if run.is_late():
            break
    return recipe.changed(links=links)


def _correction(generated: np.ndarray, observed: np.ndarray, scale: np.ndarray, turn: int) -> np.ndarray:
    """To the logarithm of a cost, for a step of 1. `scale` brings observed passes to the generated total.

    It is linear in the generated passes. Two equal ways take all the trips by turns, and under a logarithm
    the empty one would get cheaper by more than the full one got dearer, so that both drew too many.
    """
    expected = scale * observed
    excess = (generated - expected) / (expected + SMOOTHING * np.maximum(scale, 1))
    return np.minimum(excess, MOST_EXCESS) / (1 + turn / HALVING_ROUND)
