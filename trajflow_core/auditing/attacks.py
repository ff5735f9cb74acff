"""Guesses at which trips a model learned from. Each gives a trip a score, higher for a likely member.

The adversary holds every target trip and knows whose it is, but not who is a member.
"""

from typing import NamedTuple

import numpy as np

from ..data.requests import Requests
from ..model import Model
from .estimates import normal
from .footprints import footprints
from .nearness import Library, Routes, gaps
from .targets import Targets

BLUR = 1.0  # metres added to a distance before its logarithm is taken


class Answers(NamedTuple):
    """Logarithms of metres, for the model's answers to each target's own request."""

    miss: np.ndarray  # (targets, answers) from the real trip
    spread: np.ndarray  # (targets, answers - 1) from the first answer

    @staticmethod
    def of(model: Model, targets: Targets, count: int) -> "Answers":
        asked = Requests.like(targets.trips).repeat(count)
        answers = model.generate(asked)
        routes, rows = Routes.of(answers), np.arange(len(answers)).reshape(-1, count)
        miss = gaps(targets.routes, routes, rows).whole
        spread = gaps(Routes.of(answers.take(rows[:, 0])), routes, rows[:, 1:]).whole
        return Answers(np.log(miss + BLUR), np.log(spread + BLUR))


def on_population(population: Routes, targets: Targets) -> dict[str, np.ndarray]:
    """The attacks that need only generated trips."""
    near = Library(population).near(targets.routes)
    # The way back from a generated trip is short if it is a stretch of the target.
    stretch = 2 * near.whole - near.part
    closeness = -np.log(near.whole.min(axis=1) + BLUR) - np.log(stretch.clip(0).min(axis=1) + BLUR)
    return {"population": _unexpected(closeness, targets)}


def on_model(model: Model, targets: Targets, answers: Answers, draws: int) -> dict[str, np.ndarray]:
    """The attacks that need the model's folder."""
    raw = {
        "own request": -answers.miss.min(axis=1) - answers.miss.mean(axis=1),
        "loss": -model.recipe.losses(targets.trips, model.modes, draws),
    }
    scores = {name: _unexpected(score, targets) for name, score in raw.items()}
    return scores | (footprints(model, targets) if model.recipe.atlas else {})


def with_all_together(scores: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    if len(scores) == 1:
        return scores
    return scores | {"all together": np.sum([normal(score) for score in scores.values()], axis=0)}


def _unexpected(score: np.ndarray, targets: Targets) -> np.ndarray:
    """What is left of a score once a trip's being short, straight or common is allowed for."""
    traits, score = targets.traits, normal(score)
    return score - traits @ np.linalg.lstsq(traits, score)[0]
