"""Membership inference attacks. Each gives a trip a score, higher for a likely member.

The adversary holds every target trip and knows whose it is, but not who is a member.
"""

from typing import NamedTuple

import numpy as np

from ..data.requests import Requests
from ..model import Model
from .atlas_attacks import on_atlas
from .estimates import normal_scores
from .neighbours import NeighbourIndex, ResampledPaths, distances_between
from .targets import Targets

LOG_OFFSET = 1.0  # metres added to a distance before its logarithm is taken


class AnswerDistances(NamedTuple):
    """Logarithms of metres, for the model's answers to each target's own request."""

    to_real: np.ndarray  # (targets, answers) from the real trip
    to_first: np.ndarray  # (targets, answers - 1) from the first answer

    @staticmethod
    def of(model: Model, targets: Targets, count: int) -> "AnswerDistances":
        asked = Requests.like(targets.trips).repeat(count)
        answers = model.generate(asked)
        paths, rows = ResampledPaths.of(answers), np.arange(len(answers)).reshape(-1, count)
        to_real = distances_between(targets.paths, paths, rows).two_way
        to_first = distances_between(ResampledPaths.of(answers.take(rows[:, 0])), paths, rows[:, 1:]).two_way
        return AnswerDistances(np.log(to_real + LOG_OFFSET), np.log(to_first + LOG_OFFSET))


def on_population(population: ResampledPaths, targets: Targets) -> dict[str, np.ndarray]:
    """The attacks that need only generated trips."""
    near = NeighbourIndex(population).near(targets.paths)
    # The distance from the generated trip to the target, which is small if it is a part of the target.
    reverse = 2 * near.two_way - near.one_way
    closeness = -np.log(near.two_way.min(axis=1) + LOG_OFFSET) - np.log(
        reverse.clip(0).min(axis=1) + LOG_OFFSET
    )
    return {"population": _residual(closeness, targets)}


def on_model(model: Model, targets: Targets, answers: AnswerDistances, draws: int) -> dict[str, np.ndarray]:
    """The attacks that need the model's folder."""
    raw = {
        "own request": -answers.to_real.min(axis=1) - answers.to_real.mean(axis=1),
        "loss": -model.recipe.losses(targets.trips, model.modes, draws),
    }
    scores = {name: _residual(score, targets) for name, score in raw.items()}
    return scores | (on_atlas(model.recipe.atlas, model.modes, targets) if model.recipe.atlas else {})


def with_all_together(scores: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    if len(scores) == 1:
        return scores
    return scores | {"all together": np.sum([normal_scores(score) for score in scores.values()], axis=0)}


def _residual(score: np.ndarray, targets: Targets) -> np.ndarray:
    """The score's residual after regression on the covariates, such as length and directness."""
    covariates, score = targets.covariates, normal_scores(score)
    return score - covariates @ np.linalg.lstsq(covariates, score)[0]
