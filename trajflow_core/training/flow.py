"""Training the flows."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import torch

from ..geo.paths import Paths
from ..model.device import best_device
from ..model.flow import Flow, FlowSettings, LengthSpeedFlow
from ..model.flow.places import places_of
from . import calibration
from .examples import Examples
from .loop import Schedule, fit
from .run import TrainingRun
from .training_set import TrainingSet

FEW_TRIPS = 4000  # the fewer there are, the more the flow is regularised: by FEW_TRIPS / trips, at most 1
MOST_EPOCHS, LEAST_STEPS = 100, 400
RESERVE = 3  # seconds, or a tenth of the budget if that is less, to finish the model in

AnyFlow = TypeVar("AnyFlow", Flow, LengthSpeedFlow)


def learn_flow(
    data: TrainingSet, run: TrainingRun, settings: dict[str, Any], weight: np.ndarray | None = None
) -> Flow:
    """Trips are drawn in proportion to their `weight`."""
    architecture = FlowSettings(width=settings.get("width", FlowSettings.width))
    return _learn(
        lambda modes, keys: Flow(architecture, modes, keys), data, run, settings.get("steps"), weight
    )


def learn_length_speed(data: TrainingSet, width: int, run: TrainingRun, steps: int) -> LengthSpeedFlow:
    return _learn(lambda modes, keys: LengthSpeedFlow(width, modes, keys), data, run, steps, None)


def _scarcity(data: TrainingSet) -> float:
    return min(1.0, FEW_TRIPS / len(data.trips))


def _learn(
    build: Callable[[int, np.ndarray], AnyFlow],
    data: TrainingSet,
    run: TrainingRun,
    steps: int | None,
    weight: np.ndarray | None,
) -> AnyFlow:
    seen = data.learned
    with torch.random.fork_rng([]):
        torch.manual_seed(run.seed)
        flow = build(len(data.modes), places_of(seen.conditions))
    first = flow.length_speed if isinstance(flow, Flow) else flow
    flow.to(best_device())
    first.fit_scales(seen.conditions, seen.trips.length)

    batches = (
        (rows, flow.examples(data.conditions.take(rows), Paths.of(trips)))
        for rows, trips in data.trips.batches()
    )
    examples = Examples(batches, np.ones(len(data.trips)) if weight is None else weight, data.held, run.seed)
    places = first.places.table.weight
    groups: list[dict] = [
        {"params": [weights for weights in flow.parameters() if weights is not places]},
        {"params": [places], "lr": 1e-2, "weight_decay": 0.05 + _scarcity(data)},
    ]
    optimizer = torch.optim.AdamW(groups, lr=2e-3, betas=(0.9, 0.99), weight_decay=0.05, fused=True)
    batch = 512 if len(data.trips) > 50_000 else 256
    reserve = min(RESERVE, run.budget / 10) + calibration.TIME_SHARE * run.budget
    steps = steps or max(LEAST_STEPS, MOST_EPOCHS * len(data.trips) // batch)
    fit(flow, optimizer, examples, run, Schedule(batch, reserve, steps=steps))
    return flow
