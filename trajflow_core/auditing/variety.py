"""Whether one request gets many routes, or always the same."""

import numpy as np

from ..model import Model
from .attacks import AnswerDistances
from .estimates import Estimate, bootstrap_weights
from .findings import Finding
from .targets import Group

MIN_VARIETY = 0.2
REQUESTS, ANSWERS = 500, 3


def variety(model: Model, unseen: Group) -> Finding:
    """The distance between the answers to an unseen trip's request, over their distance to that trip."""
    real = unseen.sample(REQUESTS)
    answers = AnswerDistances.of(model, real.trips, ANSWERS)
    log_ratio = answers.to_first.mean(axis=1) - answers.to_real.mean(axis=1)
    weights, people = bootstrap_weights(real.person), len(np.unique(real.person))
    estimate = Estimate.of(weights @ log_ratio / weights.sum(axis=1), people).as_ratio()
    return Finding.judged(estimate, 1.0, MIN_VARIETY, people)
