"""Calibrating link costs, so that generated trips load each link as the real ones did.

Each round generates a fresh population, and multiplies a link's cost by (generated / observed passes)^step.
It reads nothing of the data but those passes.
"""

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
MOST_TRIPS, FEWEST_TRIPS, TRIPS_PER_SECOND = (
    8192,
    256,
    20,
)  # in a round; the last is for each second of the budget
FIRST_STEP, HALVING_ROUND = 0.14, 4
SMOOTHING = 1.5  # passes added to both sides, against the noise of small counts
BUDGET_SHARE = 0.12
A_WEEK = pd.date_range("2024-04-01", periods=7)


def calibrated(recipe: DefaultRecipe, passes: np.ndarray, trips: int, run: TrainingRun) -> DefaultRecipe:
    """`passes` are (modes, links), from so many trips."""
    assert recipe.links is not None
    links, length, modes = recipe.links, recipe.links.network.length, list(map(str, range(len(passes))))
    count = int(np.clip(min(4 * trips, TRIPS_PER_SECOND * run.budget), FEWEST_TRIPS, MOST_TRIPS))
    requests, rate = Requests.of(mode=[None]).repeat(count), BYTE_VALUES[links.rate]
    conditions = ConditionSampler(requests, recipe.demand, lambda: recipe.endpoints, A_WEEK, "UTC")

    def metres_by_link(_: None, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        with one_core():
            asked = batch.requests.conditions
            routes = recipe.routes(
                recipe.curves(asked, SamplingOptions(), batch.random), asked, batch.random, links
            )[0]
        on = routes.link != OFF
        return asked.mode[routes.trip[on]] * len(length) + routes.link[on], routes.metres[on]

    for turn in range(ROUNDS):
        batches = completed_batches(requests, conditions, modes, run.seed ^ (turn + 1))
        where, metres = map(np.concatenate, zip(*mapped(metres_by_link, batches, None), strict=True))
        generated = np.bincount(where, metres, passes.size).reshape(passes.shape) / length
        for mode in np.flatnonzero(generated.any(axis=1) & passes.any(axis=1)):
            scale = (generated[mode] @ length) / (passes[mode] @ length)
            smoothing = SMOOTHING * max(1, scale)
            excess = (generated[mode] + smoothing) / (scale * passes[mode] + smoothing)
            rate[mode] = normalised(
                rate[mode] * excess ** (FIRST_STEP / (1 + turn / HALVING_ROUND)), passes[mode] * length
            )
        links = replace(links, rate=to_bytes(rate))
        run.report_progress()
        if processes.broadcast(run.seconds > run.budget):
            break
    return replace(recipe, links=links)
