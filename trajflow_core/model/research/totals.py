"""Lengths and durations that requests lack, drawn as for the default: by its flow, with a token shape."""

import numpy as np
import torch

from ...harmonize import Paths
from ..default import FEW_JOURNEYS
from ..fitting import Run, Schedule, best_device, fit
from ..flow import Flow, FlowSettings, shared_places
from ..journeys import Journeys

SHARE = 0.1  # of the time budget, at most
STEPS = 1500
BATCH = 256


def new_totals(modes: int, place_keys: np.ndarray, disguise: float = 0.0) -> Flow:
    return Flow(FlowSettings(keypoints=3, depth=1, disguise=disguise), modes, place_keys)


def learn_totals(
    journeys: Journeys, paths: Paths, modes: int, person: np.ndarray, held: np.ndarray, run: Run
) -> Flow:
    places = shared_places(journeys.take(~held), person[~held], 1)
    flow = new_totals(modes, places, min(1, FEW_JOURNEYS / len(journeys))).to(best_device())
    optimizer = torch.optim.AdamW(flow.parameters(), lr=2e-3, weight_decay=0.05, fused=True)
    flow.take_scales(journeys, paths)
    examples, brief = flow.examples(journeys, paths), Run(SHARE * run.budget, run.seed)
    fit(flow, optimizer, examples, np.ones(len(journeys)), held, BATCH, brief, 0, Schedule(steps=STEPS))
    return flow
