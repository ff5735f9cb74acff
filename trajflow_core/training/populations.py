"""Trips that a recipe generates while it is being trained, to be calibrated or learned from."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from ..data.requests import Requests
from ..geo.paths import Paths
from ..model.conditions import Conditions
from ..model.default import DefaultRecipe
from ..model.demand import ConditionSampler
from ..model.flow import Curves
from ..model.recipe import SamplingOptions, Tracks
from ..model.sampler import Batch, completed_batches, one_core
from ..runtime.parallel import mapped
from ..runtime.ragged import offsets_of

A_WEEK = pd.date_range("2024-04-01", periods=7)
PART = 512  # trips, for one core


def population_batches(
    recipe: DefaultRecipe, count: int, seed: int, modes: list[str] | None = None
) -> Iterator[Batch]:
    """The requests of a population, over a week whose clock is UTC."""
    requests = Requests.of(mode=[None]).repeat(count)
    conditions = ConditionSampler(requests, recipe.demand, lambda: recipe.endpoints, A_WEEK, "UTC")
    return completed_batches(
        requests, conditions, modes or list(map(str, range(len(recipe.intervals)))), seed
    )


def population(recipe: DefaultRecipe, count: int, seed: int) -> Conditions:
    return Conditions.concat([batch.requests.conditions for batch in population_batches(recipe, count, seed)])


def tracks_for(
    recipe: DefaultRecipe, asked: Conditions, seed: int, interval: float | None = None
) -> tuple[np.ndarray, Tracks]:
    """The lengths that the flow drew, and the trips without their links."""

    def timed(curves: Curves, some: Conditions, random: np.random.Generator) -> tuple[np.ndarray, ...]:
        fixes, seconds, on_atlas, _ = recipe.tracks(curves, some, interval, random)
        return curves.length, fixes.points, np.diff(fixes.offsets), seconds, on_atlas

    length, points, sizes, seconds, on_atlas = from_curves(timed, recipe, asked, seed)
    return length, Tracks(Paths(points, offsets_of(sizes)), seconds, on_atlas)


def from_curves(
    work: Callable[[Curves, Conditions, np.random.Generator], tuple[np.ndarray, ...]],
    recipe: DefaultRecipe,
    asked: Conditions,
    seed: int,
) -> list[np.ndarray]:
    """Draw curves for some requests, a part on each core, and join the arrays that `work` makes of them."""

    def part(_: None, start: int) -> tuple[np.ndarray, ...]:
        some, random = asked.take(slice(start, start + PART)), np.random.default_rng([seed, start])
        with one_core():
            return work(recipe.curves(some, SamplingOptions(), random), some, random)

    return list(map(np.concatenate, zip(*mapped(part, range(0, len(asked), PART), None), strict=True)))
