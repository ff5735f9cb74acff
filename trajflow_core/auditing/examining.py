"""From a model and two sets of trips to an audit."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..data.dataset import TripDataset
from ..data.trips import Trips
from ..errors import TrajFlowError
from ..files import read_dataset, read_trips
from ..model import Model, load_model
from ..model.splits import AUDITED_FROM, fingerprint, set_aside, validation
from ..privacy.people import people_of
from .checks import FULL, QUICK, run_checks
from .result import Audit
from .targets import Group


def audit(model: Model | Trips | str | Path, train: Any, holdout: Any = None, **reading: Any) -> Audit:
    """What a model, or a set of generated trips, gives away about the people in `train`.

    `holdout` is other people's trips, by default those whom training set aside. Both are anything that
    `read_trips(source, **reading)` takes.
    """
    if isinstance(model, str | Path):
        model = read_trips(model) if Path(model).is_file() else load_model(model)
    others = None if holdout is None else _read_holdout(holdout, reading)
    members, outsiders = sides(model, read_dataset(train, **reading), others)
    slow = isinstance(model, Model) and model.card.research
    return run_checks(model, members, outsiders, QUICK if slow else FULL)


def quick_audit(
    model: Model, dataset: TripDataset, person: np.ndarray, learned: np.ndarray, aside: np.ndarray
) -> dict[str, Any]:
    """The figures for a new model's card. `learned` and `aside` mask its members' and outsiders' trips."""
    everyone = Group(dataset, person)
    return run_checks(model, everyone.take(learned), everyone.take(aside), QUICK).figures()


def sides(
    subject: Model | Trips, train: Trips | TripDataset, holdout: Trips | TripDataset | None
) -> tuple[Group, Group]:
    """The trips that were learned from, and those of other people that might have been."""
    for name, trips in {"generated": subject, "training": train, "holdout": holdout}.items():
        if isinstance(trips, Trips | TripDataset) and not len(trips):
            raise TrajFlowError(f"There are no {name} trips to audit.")
    if isinstance(subject, Trips) and holdout is not None:
        train, holdout = read_dataset(train), read_dataset(holdout)
        inside, outside = _apart(train, holdout)
        return Group(train, inside), Group(holdout, outside)
    if isinstance(subject, Trips) or (holdout is None and not subject.card.audit):
        raise TrajFlowError(
            "Give a holdout of other people's trips. Only a model that was audited in training, as the "
            f"default recipe is from {AUDITED_FROM} people, has some set aside."
        )

    card = subject.card
    train = read_dataset(train).within(card.region)
    train = replace(train, ends=replace(train.ends, timezone=card.timezone))
    if fingerprint(train) != card.data:
        raise TrajFlowError(
            f"These {len(train):,} training trips are not the {card.trips:,} that the model was trained on. "
            "Give the same files, in the same order, with the same reading options."
        )
    person = people_of(train)
    aside = set_aside(train.ends, person, card.seed)
    learned = ~aside & ~validation(train.ends, aside, card.seed)
    if holdout is None:
        others, whose = train.take(aside), person[aside]
    else:
        others = read_dataset(holdout).within(card.region)
        person, whose = _apart(train, others)
    # A trip in a mode that the model lacks would be told from a member's for no fault of the model.
    comparable = others.ends.table["mode"].isin(card.modes).to_numpy()
    if not comparable.any():
        raise TrajFlowError(f"No holdout trip is in one of the model's modes: {', '.join(card.modes)}.")
    return Group(train, person).take(learned), Group(others, whose).take(comparable)


def _read_holdout(source: Any, reading: dict[str, Any]) -> TripDataset:
    dataset = read_dataset(source, **reading)
    if unit := reading.get("person_per"):
        # Each reading makes up its ids afresh, so the first file of both sets would be one person.
        table = dataset.ends.table
        ids = table["user_id"].str.replace(f"^{unit}-", f"holdout-{unit}-", regex=True)
        return dataset.assign(user_id=ids)
    return dataset


def _apart(train: TripDataset, holdout: TripDataset) -> tuple[np.ndarray, np.ndarray]:
    """The people of both sets, in one numbering."""
    if "user_id" not in train.ends.table or "user_id" not in holdout.ends.table:
        raise TrajFlowError(
            "An audit compares people, so both sets of trips need user ids. If each trip or file is a "
            "different person, say so with --person-per trip or --person-per file."
        )
    inside, outside = np.split(people_of(train, holdout), [len(train)])
    if both := len(np.intersect1d(inside, outside)):
        raise TrajFlowError(
            f"{both:,} of the holdout's {len(np.unique(outside)):,} people are in the training trips too, by "
            "their user id or by identical fixes. The holdout must be other people: split by person."
        )
    return inside, outside
