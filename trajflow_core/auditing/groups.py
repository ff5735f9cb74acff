"""An audit's two groups of people: members, whom a model learned from, and outsiders."""

from dataclasses import replace

import numpy as np

from ..data.dataset import TripDataset
from ..errors import Option, TrajFlowError
from ..model.card import Card
from ..model.splits import SET_ASIDE_FROM as AUDITED_FROM
from ..model.splits import _set_aside as set_aside
from ..model.splits import fingerprint, validation
from ..privacy.people import people_of
from .targets import Group


def members_and_outsiders(
    card: Card | None, train: TripDataset, holdout: TripDataset | None
) -> tuple[Group, Group]:
    """Without a card, all of `train` are members. Without `holdout`, those set aside are outsiders."""
    if card is None and holdout is not None:
        inside, outside = _distinct_people(train, holdout)
        return Group(train, inside), Group(holdout, outside)
    if card is None or (holdout is None and not card.audit):
        raise TrajFlowError(
            "Give a holdout of other people's trips. Only a model that was audited in training, as the "
            f"default recipe is from {AUDITED_FROM} people, has some set aside."
        )

    train = train.within(card.region)
    train = replace(train, ends=replace(train.ends, timezone=card.timezone))
    if fingerprint(train) != card.data:
        raise TrajFlowError(
            f"These {len(train):,} training trips are not the {card.trips:,} that the model was trained on. "
            "Give the same files, in the same order, with the same reading options."
        )
    person = people_of(train)
    aside = set_aside(train.ends, person, card.seed)
    learned = ~aside & ~validation(train.ends, card.seed, aside)
    if holdout is None:
        others, whose = train.take(aside), person[aside]
    else:
        others = holdout.within(card.region)
        person, whose = _distinct_people(train, others)
    # A trip in a mode that the model lacks would be told from a member's for no fault of the model.
    comparable = others.ends.table["mode"].isin(card.modes).to_numpy()
    if not comparable.any():
        raise TrajFlowError(f"No holdout trip is in one of the model's modes: {', '.join(card.modes)}.")
    return Group(train, person).take(learned), Group(others, whose).take(comparable)


def _distinct_people(train: TripDataset, holdout: TripDataset) -> tuple[np.ndarray, np.ndarray]:
    """The people of both sets, in one numbering. Nobody may be in both."""
    if "user_id" not in train.ends.table or "user_id" not in holdout.ends.table:
        raise TrajFlowError(
            "An audit compares people, so both sets of trips need user ids.",
            Option("person_per", "trip", "if each trip is a different person"),
            Option("person_per", "file", "if each file is"),
        )
    inside, outside = np.split(people_of(train, holdout), [len(train)])
    if both := len(np.intersect1d(inside, outside)):
        raise TrajFlowError(
            f"{both:,} of the holdout's {len(np.unique(outside)):,} people are in the training trips too, by "
            "their user id or by identical fixes. The holdout must be other people: split by person."
        )
    return inside, outside
