"""An audit's groups of people: members, whom a model learned from, and outsiders, if there are any."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..data.dataset import TripDataset
from ..errors import Option, TrajFlowError
from ..model import Model
from ..model.splits import fingerprint, held_out, set_aside
from ..privacy.people import people_of
from .findings import MIN_GROUP_PEOPLE
from .targets import Group


class Groups(NamedTuple):
    given: Group  # all the trips that training was given
    members: Group  # those that it learned from
    outsiders: Group | None  # of other people
    unseen: Group  # the outsiders', or else those that training held out; the members' if those are too few


def groups_for(model: Model | None, train: TripDataset, holdout: TripDataset | None) -> Groups:
    """Split trips into members and outsiders.

    Without a model, all of `train` are members. Model formats 1 and 2 may have set outsiders aside.
    """
    if model is None and holdout is None:
        raise TrajFlowError(
            "Generated trips alone can only be audited against other people's real trips. "
            "Audit the model that made them, if you have it.",
            Option("holdout"),
        )
    held = np.zeros(len(train), bool)
    if model:
        train, holdout = _as_in_training(model, train), holdout and holdout.within(model.card.region)
        held = held_out(train, model.card)
    outsiders = None
    if holdout is None:
        given = Group(train, people_of(train))
        if model and model.card.set_aside and model.card.audit:
            outsiders = given.take(set_aside(train.ends, given.person, model.card.seed))
    else:
        inside, outside = _distinct_people(train, holdout)
        given, outsiders = Group(train, inside), _comparable(Group(holdout, outside), train)
    if outsiders and not len(outsiders.trips):
        outsiders = None
    members = given if held.all() else given.take(~held)
    unseen = given.take(held) if len(np.unique(given.person[held])) >= MIN_GROUP_PEOPLE else members
    return Groups(given, members, outsiders, outsiders or unseen)


def _as_in_training(model: Model, train: TripDataset) -> TripDataset:
    train = train.within(model.card.region)
    train = replace(
        train, ends=replace(train.ends, timezone=model.timezone, hours_by_origin=model.card.hours_by_origin)
    )
    if model.record and fingerprint(train) != model.record.data:
        raise TrajFlowError(
            f"These {len(train):,} training trips are not the {model.record.trips:,} that the model was "
            "trained on. Give the same files, in the same order, with the same reading options."
        )
    return train


def _comparable(outsiders: Group, train: TripDataset) -> Group:
    """A trip in a mode that no member uses would be told from theirs for no fault of the model."""
    modes = sorted(train.ends.table["mode"].unique())
    comparable = outsiders.trips.ends.table["mode"].isin(modes).to_numpy()
    if not comparable.any():
        raise TrajFlowError(f"No holdout trip is in one of the training trips' modes: {', '.join(modes)}.")
    return outsiders.take(comparable)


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
