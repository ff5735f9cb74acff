"""Training the flows."""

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

FEW_TRIPS, MOST_DECAY = 16_000, 4.0  # the features of places decay by FEW_TRIPS / trips
RATE, PLACE_RATE = 3e-4, 4e-2  # of learning; the first is for each root of the batch's size
MOST_EPOCHS, LEAST_STEPS, MOST_STEPS = 100, 400, 8000
RESERVE = 3  # seconds, or a tenth of the budget if that is less, to finish the model in

AnyFlow = TypeVar("AnyFlow", Flow, LengthSpeedFlow)


def learn_flow(
    data: TrainingSet, run: TrainingRun, settings: dict[str, Any], weight: np.ndarray | None = None
) -> Flow:
    """Trips are drawn in proportion to their `weight`."""
    architecture = FlowSettings(width=settings.get("width", FlowSettings.width))
    return _learn(Flow, architecture, data, run, settings.get("steps"), weight)


def learn_length_speed(
    data: TrainingSet, architecture: FlowSettings, run: TrainingRun, steps: int
) -> LengthSpeedFlow:
    return _learn(LengthSpeedFlow, architecture, data, run, steps, None)


def _learn(
    kind: type[AnyFlow],
    architecture: FlowSettings,
    data: TrainingSet,
    run: TrainingRun,
    steps: int | None,
    weight: np.ndarray | None,
) -> AnyFlow:
    seen = data.learned
    with torch.random.fork_rng([]):
        torch.manual_seed(run.seed)
        flow = kind(architecture, len(data.modes), places_of(seen.conditions, architecture))
    first = flow.length_speed if isinstance(flow, Flow) else flow
    flow.to(best_device())
    first.fit_scales(seen.conditions, seen.trips.length)

    batches = (
        (rows, flow.examples(data.conditions.take(rows), Paths.of(trips)))
        for rows, trips in data.trips.batches()
    )
    examples = Examples(batches, np.ones(len(data.trips)) if weight is None else weight, data.held, run.seed)
    places, scarcity = first.places.table.weight, min(MOST_DECAY, FEW_TRIPS / len(data.trips))
    batch = 1024 if len(data.trips) > 20_000 else 256
    groups: list[dict] = [
        {"params": [weights for weights in flow.parameters() if weights is not places]},
        {"params": [places], "lr": PLACE_RATE, "weight_decay": 0.05 + scarcity},
    ]
    optimizer = torch.optim.AdamW(groups, RATE * batch**0.5, betas=(0.9, 0.99), weight_decay=0.05, fused=True)
    reserve = min(RESERVE, run.budget / 10) + calibration.TIME_SHARE * run.budget
    steps = steps or int(np.clip(MOST_EPOCHS * len(data.trips) // batch, LEAST_STEPS, MOST_STEPS))
    fit(flow, optimizer, examples, run, Schedule(batch, reserve, steps=steps))
    return flow
