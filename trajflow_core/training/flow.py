"""Training the flow: the fewer journeys there are, the more it is kept from knowing them."""

import numpy as np
import torch

from ..geo import grid
from ..harmonize import Paths
from ..model.device import best_device
from ..model.flow.flow import Flow, FlowSettings
from ..model.flow.places import shared_places
from ..runtime.groups import groups_of
from .examples import Examples
from .loop import Schedule, fit
from .run import Run
from .training_set import TrainingSet

FEW_JOURNEYS = 4000  # at which the disguise is 1; it is in inverse proportion to their number
MOST_DISGUISE = 1.7
MOST_PASSES = 100  # over the journeys: after more, the loss tells who took part
LEAST_STEPS = 400  # that a flow needs to draw curves at all
MOST_MEMORY = 0.03  # see Schedule
RESERVE = 3  # seconds, or a tenth of the budget if that is less, to finish the model in


def once_per_habit(training_set: TrainingSet) -> np.ndarray:
    """Weights under which a person's repeats of one journey, either way round, count as one trip.

    A held-out repeat of a journey that is learned weighs nothing: it would reward learning by heart.
    """
    journeys = training_set.journeys
    a, b = (grid.codes_at(end) >> 8 for end in (journeys.origin, journeys.destination))  # cells of 500 m
    habit, _ = groups_of(training_set.person, journeys.mode, np.minimum(a, b), np.maximum(a, b))
    counted = ~training_set.held | (np.bincount(habit, ~training_set.held)[habit] == 0)
    return counted / np.bincount(habit, counted)[habit]


def disguise_for(journeys: float) -> float:
    return float(min(MOST_DISGUISE, FEW_JOURNEYS / journeys))


def learn_flow(
    training_set: TrainingSet, weight: np.ndarray, settings: FlowSettings, run: Run, steps: int | None = None
) -> Flow:
    seen, disguise = training_set.learned, settings.disguise
    with torch.random.fork_rng([]):
        torch.manual_seed(run.seed)
        flow = Flow(
            settings, len(training_set.modes), shared_places(seen.journeys, seen.person, seen.min_people)
        )
    flow.to(best_device()).take_scales(seen.journeys, seen.dataset.length)
    batches = (
        (rows, flow.examples(training_set.journeys.take(rows), Paths.of(trips)))
        for rows, trips in training_set.dataset.batches()
    )
    groups: list[dict] = [
        {"params": [*flow.totals.parameters(), *flow.shape.parameters()]},
        {"params": flow.places.parameters(), "lr": 1e-2, "weight_decay": 0.05 + disguise},
    ]
    optimizer = torch.optim.AdamW(groups, lr=2e-3, betas=(0.9, 0.99), weight_decay=0.05, fused=True)
    batch = 256 if disguise > 0.2 else 512
    schedule = Schedule(
        batch,
        reserve=min(RESERVE, run.budget / 10),
        steps=steps or max(LEAST_STEPS, MOST_PASSES * weight.sum() / batch),
        most_memory=MOST_MEMORY if training_set.min_people > 1 else None,
    )
    fit(flow, optimizer, Examples(batches, weight, training_set.held, run.seed), run, schedule)
    return flow
