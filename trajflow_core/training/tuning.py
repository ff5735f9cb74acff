"""Choosing how the flow's curves are drawn, and how closely routes follow them, by trial."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial.distance import jensenshannon

from ..geo import grid
from ..geo.paths import Paths
from ..model.default import DefaultRecipe
from .calibration import FEWEST_TRIPS
from .populations import answers, population
from .run import TrainingRun
from .training_set import TrainingSet

CHOICES = {
    "corridor_width": (0.2, 0.32, 0.64),
    "temperature": (0.6, 0.8, 1.0),
    "guidance": (1.0, 2.0, 3.0),
}
MOST_TRIPS, TRIPS_PER_SECOND = 2048, 4  # for each trial, and for each second of the budget
POINTS, DENSITY_LEVEL = 64, 1  # at which two trips are compared, and of the cells that count those
DENSITY_ON_NETWORK = 0.4  # its weight there, since calibration mends most of it afterwards
LEAST_GAIN = 0.005  # in the misfit: about what chance gives
NEAR = 0.02  # of a trip's length: being nearer to it than this gains little
# Of the length: making up a shortfall costs single routes, so a small one is left, and the last of any.
SMALL_SHORTFALL, TOLERANCE = 0.035, 0.02
FEWEST_OF_MODE = 30  # trips in a round, to set its stretch by
STRETCH_ROUNDS, STRETCHES = 3, (0.5, 2.0)


def tuned(recipe: DefaultRecipe, data: TrainingSet, run: TrainingRun) -> DefaultRecipe:
    """With the corridor width, and then the temperature and the guidance, that suit the held-out trips."""
    count, held = _trial_size(run), np.flatnonzero(data.held)
    if count < FEWEST_TRIPS or not len(held):
        return recipe
    rows = np.sort(np.random.default_rng(run.seed).permutation(held)[:count])
    real, again = Paths.of(data.trips.take(rows).load()), np.arange(count) % len(rows)
    asked = replace(data.conditions.take(rows[again]), duration=np.full(count, np.nan))
    spaced, length = real.evenly_spaced(POINTS)[again], real.length[again]

    def misfit(trial: DefaultRecipe) -> float:
        return _misfit(spaced, length, answers(trial, asked, run.seed)[1].fixes, recipe.links is not None)

    least = misfit(recipe)
    for name, values in CHOICES.items():
        before = recipe
        for trial in [_with(before, name, value) for value in values]:
            if run.is_late():
                return recipe
            is_new = (trial.corridor_width, trial.steering) != (before.corridor_width, before.steering)
            if is_new and (found := misfit(trial)) < least - LEAST_GAIN:
                recipe, least = trial, found
    return recipe


def stretched(recipe: DefaultRecipe, run: TrainingRun) -> DefaultRecipe:
    """With each mode's stretch set so that finished trips are as long as the flow drew them."""
    count, modes = 2 * _trial_size(run), len(recipe.intervals)
    if count < FEWEST_TRIPS or not recipe.use_flow:
        return recipe
    logs = step = before = np.zeros(modes)
    for turn in range(STRETCH_ROUNDS):
        asked, drawn, tracks = population(recipe, count, run.seed)
        weight = np.sqrt(drawn + 1)  # between the mean length and the mean of its logarithm
        total = np.bincount(asked.mode, weight, modes) + 1e-9
        lost = np.log((drawn + 1) / (tracks.fixes.length + 1))
        shortfall = np.bincount(asked.mode, weight * lost, modes) / total
        # The secant method. A curve's log length grows with its log detour by the detour's share of it.
        slope = np.bincount(asked.mode, weight * (1 - asked.distance / (drawn + 1)), modes) / total + 0.01
        if turn:
            slope = ((before - shortfall) * step / (step**2 + 1e-9)).clip(slope / 2, 2 * slope)
        else:
            is_fitted = np.bincount(asked.mode, minlength=modes) >= FEWEST_OF_MODE
            is_fitted &= np.abs(shortfall) > SMALL_SHORTFALL
        excess = (shortfall - shortfall.clip(-TOLERANCE, TOLERANCE)) * is_fitted
        step, before = (logs + excess / slope).clip(*np.log(STRETCHES)) - logs, shortfall
        logs = logs + step
        recipe = replace(recipe, steering=recipe.steering._replace(stretch=np.exp(logs).round(3).tolist()))
        run.report_progress()
    return recipe


def _with(recipe: DefaultRecipe, name: str, value: Any) -> DefaultRecipe:
    if name == "corridor_width":
        return replace(recipe, corridor_width=value)
    return replace(recipe, steering=recipe.steering._replace(**{name: value}))


def _trial_size(run: TrainingRun) -> int:
    return int(min(MOST_TRIPS, TRIPS_PER_SECOND * run.budget))


def _misfit(real: np.ndarray, length: np.ndarray, generated: Paths, on_network: bool) -> float:
    """A sum of three relative errors: of single routes, of their density and of their lengths."""
    spaced = generated.evenly_spaced(POINTS)
    apart = np.log(np.abs(spaced - real).max(axis=1) + NEAR * length + 1).mean()
    codes = grid.codes_at(np.r_[real, spaced].ravel()) >> 2 * DENSITY_LEVEL
    cells, cell = np.unique(codes, return_inverse=True)
    density = jensenshannon(*(np.bincount(side, minlength=len(cells)) for side in cell.reshape(2, -1))) ** 2
    lengths = np.abs(np.log((np.sort(generated.length) + 1) / (np.sort(length) + 1))).mean()
    return float(apart + np.log(density + 1e-9) * (DENSITY_ON_NETWORK if on_network else 1) + lengths)
