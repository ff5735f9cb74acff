"""Choosing how the flow's curves are drawn, and how closely routes follow them, by trial."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..evaluation.density import divergence
from ..geo import grid
from ..geo.paths import Paths
from ..model.default import DefaultRecipe
from .calibration import FEWEST_TRIPS
from .populations import population, tracks_for
from .run import TrainingRun
from .training_set import TrainingSet

CHOICES: list[list[dict[str, Any]]] = [
    # Any one of these three can merge two routes into one, so no change of one alone might show a gain.
    [
        {"mirrored": False, "corridor_width": width, "temperature": temperature}
        for width in (0.16, 0.32, 0.64)
        for temperature in (0.6, 0.8, 1.0)
    ],
    [{"guidance": guidance} for guidance in (1.0, 2.0, 3.0)],
]
# Where trials start with thin data, whose few held-out trips can seldom show that another choice is better.
THIN_DATA = 10_000  # trips that the flow learned from: in a protected run, the teacher's
FOR_THIN_DATA = {"mirrored": True, "corridor_width": 0.64, "guidance": 1.0, "steps": 6}
MOST_TRIPS, TRIPS_PER_SECOND = 2048, 4  # for each trial, and for each second of the budget
LATEST = 0.9  # of the budget: calibration, which matters more, needs the rest
POINTS, DENSITY_LEVEL = 64, 1  # at which two trips are compared, and of the cells that count those
LEAST_GAIN = 0.005  # in the misfit: about what chance gives with MOST_TRIPS held out
NEAR = 0.02  # of a trip's length: being nearer to it than this gains little
TOLERANCE = 0.02  # of the length: making up a shortfall costs single routes, so this much is left
FEWEST_OF_MODE = 30  # trips in a round, to set its stretch by
STRETCH_ROUNDS, STRETCHES = 4, (0.5, 3.0)
MOST_MADE_UP, BEYOND_WEIGHT = 0.2, 4  # no stretch makes up a greater error in length: the rest counts more


def tuned_and_calibrated(
    recipe: DefaultRecipe,
    data: TrainingSet,
    calibrated: Callable[[DefaultRecipe], DefaultRecipe],
    run: TrainingRun,
    is_tuned: bool,
    tolerance: float = TOLERANCE,
) -> DefaultRecipe:
    """The last stage of training. Costs are calibrated for the chosen settings, and change the lengths."""
    return (
        _stretched(calibrated(_tuned(recipe, data, run)), run, tolerance) if is_tuned else calibrated(recipe)
    )


def _tuned(recipe: DefaultRecipe, data: TrainingSet, run: TrainingRun) -> DefaultRecipe:
    """With each of CHOICES in turn set to suit the held-out trips."""
    count, held = _trial_size(run), np.flatnonzero(data.held)
    if len(data.trips) < THIN_DATA:
        recipe = _with(recipe, **FOR_THIN_DATA)
    if count < FEWEST_TRIPS or not len(held):
        return recipe
    rows = np.sort(np.random.default_rng(run.seed).permutation(held)[:count])
    real, again = Paths.of(data.trips.take(rows).load()), np.arange(count) % len(rows)
    asked = replace(data.conditions.take(rows[again]), duration=np.full(count, np.nan))
    spaced, length = real.evenly_spaced(POINTS)[again], real.length[again]

    def misfit(trial: DefaultRecipe) -> float:
        return _misfit(spaced, length, tracks_for(trial, asked, run.seed)[1].fixes)

    least, least_gain = misfit(recipe), LEAST_GAIN * np.sqrt(MOST_TRIPS / len(rows))
    for options in CHOICES:
        before = recipe
        for trial in [_with(before, **option) for option in options]:
            if run.is_late(LATEST):
                return recipe
            if trial.settings != before.settings and (found := misfit(trial)) < least - least_gain:
                recipe, least = trial, found
    return recipe


def _stretched(recipe: DefaultRecipe, run: TrainingRun, tolerance: float) -> DefaultRecipe:
    """With each mode's stretch set so that finished trips are as long as the flow drew them."""
    count, modes = 2 * _trial_size(run), len(recipe.intervals)
    if count < FEWEST_TRIPS or not recipe.use_flow:
        return recipe
    asked, logs = population(recipe, count, run.seed), np.zeros(modes)
    is_fitted, step, before = np.bincount(asked.mode, minlength=modes) >= FEWEST_OF_MODE, logs, logs
    for turn in range(STRETCH_ROUNDS):
        drawn, tracks = tracks_for(recipe, asked, run.seed)
        weight = np.sqrt(drawn + 1)  # between the mean length and the mean of its logarithm
        total = np.bincount(asked.mode, weight, modes) + 1e-9
        lost = np.log((drawn + 1) / (tracks.fixes.length + 1))
        shortfall = np.bincount(asked.mode, weight * lost, modes) / total
        # The secant method. A curve's log length grows with its log detour by the detour's share of it.
        slope = np.bincount(asked.mode, weight * (1 - asked.distance / (drawn + 1)), modes) / total + 0.01
        if turn:
            slope = ((before - shortfall) * step / (step**2 + 1e-9)).clip(slope / 2, 2 * slope)
        excess = (shortfall - shortfall.clip(-tolerance, tolerance)) * is_fitted
        step, before = (logs + excess / slope).clip(*np.log(STRETCHES)) - logs, shortfall
        logs = logs + step
        recipe = _with(recipe, stretch=np.exp(logs).round(3).tolist())
        if not step.any() or run.is_late():
            break
    return recipe


def _with(recipe: DefaultRecipe, **choices: Any) -> DefaultRecipe:
    steering = {name: choices.pop(name) for name in recipe.steering._fields if name in choices}
    return recipe.changed(steering=recipe.steering._replace(**steering), **choices)


def _trial_size(run: TrainingRun) -> int:
    return int(min(MOST_TRIPS, TRIPS_PER_SECOND * run.budget))


def _misfit(real: np.ndarray, length: np.ndarray, generated: Paths) -> float:
    """A sum of three relative errors: of single routes, of their density and of their lengths."""
    spaced = generated.evenly_spaced(POINTS)
    apart = np.log(np.abs(spaced - real).max(axis=1) + NEAR * length + 1).mean()
    cells = (grid.codes_at(points.ravel()) >> 2 * DENSITY_LEVEL for points in (real, spaced))
    density = divergence(*(np.unique(some, return_counts=True) for some in cells))
    lengths = np.abs(np.log((np.sort(generated.length) + 1) / (np.sort(length) + 1))).mean()
    return float(apart + np.log(density + 1e-9) + lengths + BEYOND_WEIGHT * max(0, lengths - MOST_MADE_UP))
