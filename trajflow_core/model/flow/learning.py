"""Training the flow: the fewer journeys there are, the more it is kept from knowing them."""

import numpy as np
import torch

from ...harmonize import Paths
from .. import grid
from ..examples import Examples
from ..fitting import Schedule, fit
from ..lesson import Lesson
from ..privacy import groups_of
from ..ranks import best_device
from ..runs import Run
from .flow import Flow, FlowSettings
from .places import shared_places

FEW_JOURNEYS = 4000  # at which the disguise is 1; it is in inverse proportion to their number
MOST_DISGUISE = 1.7
MOST_PASSES = 100  # over the journeys: after more, the loss tells who took part
LEAST_STEPS = 400  # that a flow needs to draw curves at all
MOST_MEMORY = 0.03  # see Schedule
RESERVE = 3  # seconds, or a tenth of the budget if that is less, to finish the model in


def once_per_habit(lesson: Lesson) -> np.ndarray:
    """Weights under which a person's repeats of one journey, either way round, count as one trip.

    A held-out repeat of a journey that is learned weighs nothing: it would reward learning by heart.
    """
    journeys = lesson.journeys
    a, b = (grid.codes_at(end) >> 8 for end in (journeys.origin, journeys.destination))  # cells of 500 m
    habit, _ = groups_of(lesson.person, journeys.mode, np.minimum(a, b), np.maximum(a, b))
    counted = ~lesson.held | (np.bincount(habit, ~lesson.held)[habit] == 0)
    return counted / np.bincount(habit, counted)[habit]


def disguise_for(journeys: float) -> float:
    return float(min(MOST_DISGUISE, FEW_JOURNEYS / journeys))


def learn_flow(
    lesson: Lesson, weight: np.ndarray, settings: FlowSettings, run: Run, steps: int | None = None
) -> Flow:
    seen, disguise = lesson.learned, settings.disguise
    with torch.random.fork_rng([]):
        torch.manual_seed(run.seed)
        flow = Flow(settings, len(lesson.modes), shared_places(seen.journeys, seen.person, seen.min_people))
    flow.to(best_device()).take_scales(seen.journeys, seen.stock.length)
    batches = (
        (rows, flow.examples(lesson.journeys.take(rows), Paths.of(trips)))
        for rows, trips in lesson.stock.batches()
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
        most_memory=MOST_MEMORY if lesson.min_people > 1 else None,
    )
    fit(flow, optimizer, Examples(batches, weight, lesson.held, run.seed), run, schedule)
    return flow
