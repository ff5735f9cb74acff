"""Shadow models: each is trained as the audited model was, on a third of its people. The rest are outsiders.

They stay in memory and are never released, so they spend none of the guarantee.
"""

import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ..data.dataset import TripDataset
from ..errors import Advice, Option, TrajFlowError
from ..model import Model
from ..model.recipes import class_of
from ..training.train import train
from .findings import MIN_GROUP_PEOPLE
from .targets import Group

GROUPS = 3
FEWEST_SPLITS, MOST_SPLITS = 2, 8
TARGETS_WANTED = 2500  # people, summed over the splits: fewer are split more often
TRAINING_SHARE = 0.4  # of the time; the rest is for attacking
LEAST_MINUTES = 0.01

Result = TypeVar("Result")


def attack_shadow_models(
    model: Model,
    everyone: Group,
    targets: np.ndarray,
    deadline: float,
    attack: Callable[[Model, np.ndarray], Result],
) -> tuple[list[Result], list[Advice]]:
    """`attack(shadow model, its people)` for each model of each split, and notes on what limited them.

    The `targets` are people, shared evenly among the groups. The first split is made even past the
    deadline, which is by `time.monotonic`; another only if there is time for it.
    """
    people, random = np.unique(everyone.person), np.random.default_rng(0)
    if len(people) < MIN_GROUP_PEOPLE:
        text = f"Splitting by person takes {MIN_GROUP_PEOPLE} people, and these trips have {len(people)}."
        return [], [Advice(text)]
    planned = int(np.clip(-(-TARGETS_WANTED // len(targets)), FEWEST_SPLITS, MOST_SPLITS))
    minutes = max(TRAINING_SHARE * (deadline - time.monotonic()) / 60 / (GROUPS * planned), LEAST_MINUTES)
    results: list[Result] = []
    notes = {}
    for split in range(planned):
        began = time.monotonic()
        order = np.concatenate(
            [random.permutation(part) for part in (targets, np.setdiff1d(people, targets))]
        )
        groups = [order[first::GROUPS] for first in range(GROUPS)]
        try:
            results += [
                attack(shadow_of(model, everyone.trips.take(np.isin(everyone.person, own)), minutes), own)
                for own in groups
            ]
        except TrajFlowError as error:  # without all three models, the groups' differences would not cancel
            notes["refused"] = Advice(
                f"A split was left out, as a third of the people gave no model. {error.text}",
                (Option("holdout", None, "to attack the model itself, with other people's trips"),),
            )
        if split + 1 < planned and 2 * time.monotonic() - began > deadline:
            notes["time"] = Advice(
                f"The time allowed {split + 1} of {planned} splits.",
                (Option("minutes", None, "to allow more"),),
            )
            break
    if results and not model.card.protected and minutes < model.card.minutes / GROUPS:
        notes["short"] = Advice(
            "The shadow models trained for less time than the model, which may remember more than they do.",
            (Option("minutes", None, "to train them longer"),),
        )
    return results, list(notes.values())


def shadow_of(model: Model, trips: TripDataset, minutes: float) -> Model:
    """A model of these trips with the same options and fresh noise, in no more than about so many minutes."""
    card, known = model.card, class_of(model.card.recipe).SETTINGS
    stored = card.settings | card.settings.get("architecture", {}) | {"any_size": True}
    if card.protected:
        minutes = min(minutes, card.minutes)
    # No clock stops a protected run, so with fewer minutes it must choose its own steps.
    if card.losses and (not card.protected or minutes == card.minutes):
        stored["steps"] = int(card.losses[-1][0])
    modes = set(trips.ends.table["mode"].unique())
    return train(
        trips,
        minutes=minutes,
        recipe=card.recipe,
        settings={name: value for name, value in stored.items() if name in known},
        region=card.region,
        network=model.network,
        profiles={mode: profile for mode, profile in card.profiles.items() if mode in modes},
        privacy=card.protected,
        epsilon=card.epsilon,
        delta=card.delta,
        min_people=card.min_people,
        seed=card.seed,
        timezone=None if card.hours_by_origin else card.timezone,
    )
