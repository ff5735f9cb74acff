"""Lengths and durations that requests lack, drawn as for the default: by its flow, with a token shape."""

from dataclasses import replace

import numpy as np

from ..model.flow import Flow, FlowSettings
from ..training.flow import disguise_for, learn_flow
from ..training.run import Run
from ..training.training_set import TrainingSet

SHARE = 0.1  # of the time budget, at most
STEPS = 1500
TOKEN_SHAPE = FlowSettings(keypoints=3, depth=1)


def new_totals(modes: int, place_keys: np.ndarray) -> Flow:
    return Flow(TOKEN_SHAPE, modes, place_keys)


def learn_totals(training_set: TrainingSet, run: Run) -> Flow:
    weight = np.ones(len(training_set.dataset))
    settings = replace(TOKEN_SHAPE, disguise=disguise_for(len(weight)))
    return learn_flow(training_set, weight, settings, Run(SHARE * run.budget, run.seed), STEPS)
