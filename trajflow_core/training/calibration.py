"""Calibrating link costs, so that generated trips load each link as the real ones did.

Each round generates a fresh population, and multiplies a link's cost by (generated / observed passes)^step.
It reads nothing of the data but those passes.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ..data.requests import Requests
from ..model.default import DefaultRecipe
from ..model.demand import ConditionSampler
from ..model.links.link_model import BYTE_VALUES, to_bytes
from ..model.recipe import SamplingOptions
from ..model.sampler import Batch, completed_batches, one_core
from ..network.search import OFF
from ..runtime.parallel import mapped
from . import processes
from .links import normalised
from .run import TrainingRun

ROUNDS = 14
MOST_TRIPS, FEWEST_TRIPS = 8192, 256  # in a round
TRIPS_PER_SECOND = 20  # in a round, for each second of the budget
FIRST_STEP, HALVING_ROUND = 0.14, 4
SMOOTHING = 1.5  # passes added to both sides, against the noise of small counts
TIME_SHARE = 0.12
A_WEEK = pd.date_range("2024-04-01", periods=7)


def calibrated_to_passes(
    recipe: DefaultRecipe, passes: np.ndarray, trips: int, run: TrainingRun
) -> DefaultRecipe:
    """`passes` are (modes, links), from so many trips."""
    count = int(min(2 * trips, TRIPS_PER_SECOND * run.budget, MOST_TRIPS))
    return calibrated(recipe, lambda _: passes, count, range(ROUNDS), run)


def calibrated(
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
            step = FIRST_STEP / (1 + turn / HALVING_ROUND)
            rate[mode] = normalised(rate[mode] * excess**step, passes[mode] * length)
        links = replace(links, rate=to_bytes(rate))
        run.report_progress()
        if processes.broadcast(run.timed and run.seconds > run.budget):
            break
    return replace(recipe, links=links)


def population_batches(
    recipe: DefaultRecipe, count: int, seed: int, modes: list[str] | None = None
) -> Iterator[Batch]:
    """The requests of a population, over a week whose clock is UTC."""
    requests = Requests.of(mode=[None]).repeat(count)
    conditions = ConditionSampler(requests, recipe.demand, lambda: recipe.endpoints, A_WEEK, "UTC")
    return completed_batches(
        requests, conditions, modes or list(map(str, range(len(recipe.intervals)))), seed
    )
