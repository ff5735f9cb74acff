"""Lengths and durations that requests lack, drawn as for the default: by its flow, with a token shape."""

from dataclasses import replace

import numpy as np

from ..flow import Flow, FlowSettings
from ..flow.learning import disguise_for, learn_flow
from ..lesson import Lesson
from ..runs import Run

SHARE = 0.1  # of the time budget, at most
STEPS = 1500
TOKEN_SHAPE = FlowSettings(keypoints=3, depth=1)


def new_totals(modes: int, place_keys: np.ndarray) -> Flow:
    return Flow(TOKEN_SHAPE, modes, place_keys)


def learn_totals(lesson: Lesson, run: Run) -> Flow:
    weight = np.ones(len(lesson.stock))
    settings = replace(TOKEN_SHAPE, disguise=disguise_for(len(weight)))
    return learn_flow(lesson, weight, settings, Run(SHARE * run.budget, run.seed), STEPS)
