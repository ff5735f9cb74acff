"""Training the flow on the teacher's trips, and fitting the finished recipe to the releases."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...data.dataset import TripDataset
from ...model.default import DefaultRecipe
from ...model.recipe import SamplingOptions
from ...model.sampler import Sampler
from ...runtime.parallel import mapped
from ..calibration import with_calibrated_cells, with_calibrated_links
from ..flow import learn_flow
from ..populations import population_batches
from ..run import TrainingRun
from ..training_set import TrainingSet
from ..tuning import tuned_and_calibrated
from .streets import LinkRelease
from .teacher import Teacher

TOLERANCE = 0.01  # see tuning. The teacher's trips are a little short already.
TEACHER_CORRIDORS = 0.32, 0.64  # on an atlas, and on a network
# The work for a budget of FULL_MINUTES or more. A shorter one has its share of each.
FULL_MINUTES, TEACHER_TRIPS, FLOW_STEPS, CALIBRATION_TRIPS = 5, 30_000, 1000, 6144


def effort_for(minutes: float) -> float:
    return min(1, minutes / FULL_MINUTES)


def with_flow(
    recipe: DefaultRecipe,
    teacher: Teacher,
    release: LinkRelease | None,
    modes: list[str],
    minutes: float,
    settings: dict[str, Any],
    run: TrainingRun,
) -> DefaultRecipe:
    """`recipe` has the teacher in place of a flow."""
    effort, is_tuned = effort_for(minutes), settings.get("tuning", True)
    count = int(CALIBRATION_TRIPS * effort)

    def calibrated(recipe: DefaultRecipe, rounds: range) -> DefaultRecipe:
        if release:
            bounding = 1 / release.population.trips_each
            return with_calibrated_links(recipe, release.passes, count, rounds, run, bounding)
        return with_calibrated_cells(recipe, 2 * count, run) if is_tuned else recipe

    recipe = calibrated(replace(recipe, corridor_width=TEACHER_CORRIDORS[teacher.on_network]), range(6))
    taught = _taught(recipe, modes, int(TEACHER_TRIPS * effort), run)
    weights = teacher.weights(taught.trips.load(), taught.conditions)
    flow = learn_flow(taught, run, {"steps": int(FLOW_STEPS * effort) + 20} | settings, weights)
    recipe = replace(recipe, flow=flow).ablated(settings)
    return tuned_and_calibrated(
        recipe, taught, lambda tuned: calibrated(tuned, range(4, 10)), run, is_tuned, TOLERANCE
    )


def _taught(recipe: DefaultRecipe, modes: list[str], count: int, run: TrainingRun) -> TrainingSet:
    batches = population_batches(recipe, max(count, 500), run.seed, modes)
    trips = TripDataset.of(
        mapped(Sampler.trips_on_one_core, batches, Sampler(recipe, SamplingOptions(), "UTC", {}))
    )
    return TrainingSet(trips, modes, np.arange(len(trips)) % 20 == 0)
