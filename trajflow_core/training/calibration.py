"""Calibrating costs, so that generated trips load each link, or each cell of the atlas, as the real ones did.

Each round generates a population, and multiplies a cost by (generated / observed passes)^step. It reads
nothing of the data but those passes.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..geo import grid
from ..model.atlas.atlas import ANY_MODE
from ..model.atlas.building import build_atlas
from ..model.atlas.routing import FACTOR_STEP, TURNS, CellFactors
from ..model.atlas.visits import steps_of
from ..model.default import DefaultRecipe
from ..model.links.link_model import BYTE_VALUES, to_bytes
from ..model.recipe import SamplingOptions
from ..model.sampler import Batch, one_core
from ..network.search import OFF
from ..runtime.groups import groups_of
from ..runtime.parallel import mapped
from .links import normalised
from .populations import population, population_batches
from .run import TrainingRun

LINK_ROUNDS, CELL_ROUNDS = 14, 5
MOST_TRIPS, FEWEST_TRIPS = 8192, 256  # in a round
TRIPS_PER_SECOND = 20  # in a round, for each second of the budget
LINK_STEP, CELL_STEP, HALVING_ROUND = 0.14, 0.35, 4
SMOOTHING = 1.5  # passes added to both sides, against the noise of small counts
CELL_SMOOTHING = 3.0
LEAST_PASSES = 20  # through a cell, to calibrate it
LEAST_INTERVAL = 30.0  # seconds between generated fixes: more would only take time
TIME_SHARE = 0.15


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
    turns = TURNS if np.ptp(atlas.passes, axis=1).any() else np.full_like(TURNS, TURNS.mean())
    observed = atlas.passes[rows] @ turns
    interval = LEAST_INTERVAL if recipe.intervals.min() < LEAST_INTERVAL else None
    logs = np.zeros(observed.shape)
    logs[grid.rows_among(keys, recipe.cell_factors.keys)] = FACTOR_STEP * recipe.cell_factors.steps
    for turn in range(CELL_ROUNDS):
        asked, _, tracks = population(recipe, count, run.seed ^ (turn + 1), interval)
        steps = steps_of(tracks.fixes, tracks.seconds, np.arange(len(asked)))
        found = build_atlas([steps], len(steps), asked.mode)
        generated = np.pad(found.passes, ((0, 1), (0, 0)))[grid.rows_among(found.keys, keys)] @ turns
        totals = [np.bincount(group, passes.sum(axis=1))[group, None] for passes in (generated, observed)]
        scale = totals[0] / totals[1]
        smoothing = CELL_SMOOTHING * np.maximum(scale, 1)
        excess = (generated + smoothing) / (scale * observed + smoothing)
        logs += CELL_STEP / (1 + turn / HALVING_ROUND) * np.log(excess)
        whole = np.round(logs / FACTOR_STEP).clip(-127, 127).astype(np.int8)
        differs = np.abs(whole).max(axis=1) > 1
        recipe = replace(recipe, cell_factors=CellFactors(keys[differs], whole[differs]))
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

    def metres_by_link(_: None, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        with one_core():
            asked = batch.requests.conditions
            curves = recipe.curves(asked, SamplingOptions(), batch.random)
            routes = recipe.routes(curves, asked, batch.random, links)[0]
        on, weight = routes.link != OFF, (routes.total(routes.metres) + 100) ** (-min(bounding, 1) / 2)
        trip = routes.trip[on]
        return asked.mode[trip] * len(length) + routes.link[on], routes.metres[on] * weight[
            trip
        ] / weight.mean()

    for turn in rounds:
        batches = population_batches(recipe, max(count, FEWEST_TRIPS), run.seed ^ (turn + 1))
        where, metres = map(np.concatenate, zip(*mapped(metres_by_link, batches, None), strict=True))
        generated = np.bincount(where, metres, rate.size).reshape(rate.shape) / length
        so_far = so_far / 2 + generated
        passes = observed(so_far + SMOOTHING / 10 * np.isfinite(rate))
        for mode in np.flatnonzero(generated.any(axis=1) & passes.any(axis=1)):
            scale = (generated[mode] @ length) / (passes[mode] @ length)
            smoothing = SMOOTHING * max(1, scale)
            excess = (generated[mode] + smoothing) / (scale * passes[mode] + smoothing)
            step = LINK_STEP / (1 + turn / HALVING_ROUND)
            rate[mode] = normalised(rate[mode] * excess**step, passes[mode] * length)
        links = replace(links, rate=to_bytes(rate))
        if run.is_late():
            break
    return replace(recipe, links=links)
