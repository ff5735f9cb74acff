"""Training the flows. The fewer distinct trips there are, the more they are disguised."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch

from ..geo import grid
from ..geo.paths import Paths
from ..model.device import best_device
from ..model.flow import Flow, FlowSettings, LengthSpeedFlow
from ..model.flow.places import shared_places
from ..runtime.groups import groups_of
from . import calibration
from .examples import Examples
from .loop import Schedule, fit
from .run import TrainingRun
from .training_set import TrainingSet

FEW_TRIPS = 4000  # at which the disguise is 1; it is in inverse proportion to their number
MOST_DISGUISE = 1.7
MOST_EPOCHS = 100  # after more, the loss tells who took part
LEAST_STEPS = 400  # that a flow needs to draw curves at all
MOST_OVERFIT = 0.03  # see Schedule
RESERVE = 3  # seconds, or a tenth of the budget if that is less, to finish the model in

AnyFlow = TypeVar("AnyFlow", Flow, LengthSpeedFlow)


def once_per_habit(data: TrainingSet) -> np.ndarray:
    """Weights under which a person's repeats of one journey, either way round, count as one trip.

    A held-out repeat of a journey that is learned weighs nothing: it would reward learning by heart.
    """
    conditions = data.conditions
    a, b = (grid.codes_at(end) >> 8 for end in (conditions.origin, conditions.destination))  # cells of 500 m
    habit, _ = groups_of(data.person, conditions.mode, np.minimum(a, b), np.maximum(a, b))
    counted = ~data.held | (np.bincount(habit, ~data.held)[habit] == 0)
    return counted / np.bincount(habit, counted)[habit]


def disguise_for(trips: float) -> float:
    return float(min(MOST_DISGUISE, FEW_TRIPS / trips))


def learn_flow(
    data: TrainingSet, weight: np.ndarray, settings: FlowSettings, run: TrainingRun, steps: int | None = None
) -> Flow:
    return _learn(lambda *shape: Flow(settings, *shape), data, weight, settings.disguise, run, steps)


def learn_length_speed(data: TrainingSet, width: int, run: TrainingRun, steps: int) -> LengthSpeedFlow:
    weight, disguise = np.ones(len(data.trips)), disguise_for(len(data.trips))
    return _learn(
        lambda modes, keys: LengthSpeedFlow(width, modes, keys, disguise), data, weight, disguise, run, steps
    )


def _learn(
    build: Callable[[int, np.ndarray], AnyFlow],
    data: TrainingSet,
    weight: np.ndarray,
    disguise: float,
    run: TrainingRun,
    steps: int | None,
) -> AnyFlow:
    seen = data.learned
    with torch.random.fork_rng([]):
        torch.manual_seed(run.seed)
        flow = build(len(data.modes), shared_places(seen.conditions, seen.person, seen.min_people))
    first = flow.length_speed if isinstance(flow, Flow) else flow
    flow.to(best_device())
    first.fit_scales(seen.conditions, seen.trips.length)

    batches = (
        (rows, flow.examples(data.conditions.take(rows), Paths.of(trips)))
        for rows, trips in data.trips.batches()
    )
    places = first.places.table.weight
    groups: list[dict] = [
        {"params": [weights for weights in flow.parameters() if weights is not places]},
        {"params": [places], "lr": 1e-2, "weight_decay": 0.05 + disguise},
    ]
    optimizer = torch.optim.AdamW(groups, lr=2e-3, betas=(0.9, 0.99), weight_decay=0.05, fused=True)
    batch = 256 if disguise > 0.2 else 512
    schedule = Schedule(
        batch,
        reserve=min(RESERVE, run.budget / 10) + calibration.BUDGET_SHARE * run.budget * bool(data.network),
        steps=steps or max(LEAST_STEPS, MOST_EPOCHS * weight.sum() / batch),
        most_overfit=MOST_OVERFIT if data.min_people > 1 else None,
    )
    fit(flow, optimizer, Examples(batches, weight, data.held, run.seed), run, schedule)
    return flow
