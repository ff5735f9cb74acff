"""Membership inference attacks. Each gives a trip a score, higher for a likely member.

The attacker holds every target trip and knows whose it is, but not who is a member.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.requests import Requests
from ..data.trips import Trips
from ..model import Model
from ..network.profiles import standard_name
from .estimates import normal_scores
from .neighbours import NeighbourIndex, ResampledPaths, distances_between
from .table_attacks import on_atlas, on_demand, on_links
from .targets import Targets

LOG_OFFSET = 1.0  # metres added to a distance before its logarithm is taken
ATTACKS = {  # by the keys that cards and JSON store: a trip looks like a member's if
    "population": "a generated trip lies close to it",
    "own request": "the model, given its ends, draws a route close to it",
    "loss": "the model's neural net fits it well",
    "demand": "the tables of demand favour its ends",
    "atlas cells": "the learned streets include its own",
    "atlas counts": "the learned streets are busy where it goes",
    "atlas headings": "the learned streets run in its direction",
    "link costs": "the model prefers the map's streets that it took",
    "all together": "the other attacks agree",
}


class AnswerDistances(NamedTuple):
    """Logarithms of metres, for the model's answers to each real trip's own request."""

    to_real: np.ndarray  # (trips, answers) from the real trip
    to_first: np.ndarray  # (trips, answers - 1) from the first answer

    @staticmethod
    def of(model: Model, trips: Trips, count: int) -> "AnswerDistances":
        answers = model.generate(Requests.like(_in_modes(trips, model.modes)).repeat(count))
        paths, rows = ResampledPaths.of(answers), np.arange(len(answers)).reshape(-1, count)
        to_real = distances_between(ResampledPaths.of(trips), paths, rows).two_way
        to_first = distances_between(ResampledPaths.of(answers.take(rows[:, 0])), paths, rows[:, 1:]).two_way
        return AnswerDistances(np.log(to_real + LOG_OFFSET), np.log(to_first + LOG_OFFSET))


def on_population(population: Trips, targets: Targets) -> dict[str, np.ndarray]:
    """The attack that needs only generated trips."""
    near = NeighbourIndex(ResampledPaths.of(population)).near(targets.paths)
    # The distance from the generated trip to the target, which is small if it is a part of the target.
    reverse = 2 * near.two_way - near.one_way
    closeness = -np.log(near.two_way.min(axis=1) + LOG_OFFSET) - np.log(
        reverse.clip(0).min(axis=1) + LOG_OFFSET
    )
    return {"population": _residual(closeness, targets)}


def on_model(
    model: Model, population: Trips, targets: Targets, answers: int, draws: int
) -> dict[str, np.ndarray]:
    """Every attack of someone who holds the model's folder."""
    recipe, trips = model.recipe, _in_modes(targets.trips, model.modes)
    mode = pd.Index(model.modes).get_indexer(pd.Index(trips.table["mode"]))
    to_real = AnswerDistances.of(model, trips, answers).to_real
    scores = on_population(population, targets) | {
        "own request": _residual(-to_real.min(axis=1) - to_real.mean(axis=1), targets),
        "loss": _residual(-recipe.losses(trips, model.modes, draws), targets),
    }
    scores |= on_demand(recipe.demand, targets, mode)
    scores |= on_atlas(recipe.atlas, targets, mode) if recipe.atlas else {}
    scores |= on_links(recipe.links, targets, mode) if recipe.links else {}
    return scores | {"all together": np.sum([normal_scores(score) for score in scores.values()], axis=0)}


def _in_modes(trips: Trips, modes: list[str]) -> Trips:
    """A mode that the model lacks takes its standard name, as in training, or else the first mode."""
    own = trips.table["mode"]
    known = {
        name: next(mode for mode in (name, standard_name(name), modes[0]) if mode in modes)
        for name in own.unique()
    }
    return replace(trips, table=trips.table.assign(mode=own.map(known)))


def _residual(score: np.ndarray, targets: Targets) -> np.ndarray:
    """The score's residual after regression on the covariates, such as length and directness."""
    covariates, score = targets.covariates, normal_scores(score)
    return score - covariates @ np.linalg.lstsq(covariates, score)[0]
