"""From a model and two sets of trips to an audit."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import TrajFlowError
from ..files import read_trips
from ..model import Model, held_out, load_model
from ..model.people import people_of
from ..model.splitting import AUDITED_FROM, fingerprint, set_aside
from ..regions import within
from ..trips import Trips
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
    members, outsiders = sides(model, read_trips(train, **reading), others)
    slow = isinstance(model, Model) and model.card.research
    return run_checks(model, members, outsiders, QUICK if slow else FULL)


def sides(subject: Model | Trips, train: Trips, holdout: Trips | None) -> tuple[Group, Group]:
    """The trips that were learned from, and those of other people that might have been."""
    for name, trips in {"generated": subject, "training": train, "holdout": holdout}.items():
        if isinstance(trips, Trips) and not len(trips):
            raise TrajFlowError(f"There are no {name} trips to audit.")
    if isinstance(subject, Trips) and holdout is not None:
        return _apart(train, holdout)
    if isinstance(subject, Trips) or (holdout is None and not subject.card.audit):
        raise TrajFlowError(
            "Give a holdout of other people's trips. Only a model that was audited in training, as the "
            f"default recipe is from {AUDITED_FROM} people, has some set aside."
        )

    card = subject.card
    train = replace(within(train, card.region) if card.region else train, timezone=card.timezone)
    if fingerprint(train) != card.data:
        raise TrajFlowError(
            f"These {len(train):,} training trips are not the {card.trips:,} that the model was trained on. "
            "Give the same files, in the same order, with the same reading options."
        )
    if holdout is None:
        everyone = Group(train, people_of(train))
        outsiders = everyone.take(set_aside(train, everyone.person, card.seed))
    else:
        everyone, outsiders = _apart(train, within(holdout, card.region) if card.region else holdout)
    # A trip in a mode that the model lacks would be told from a member's for no fault of the model.
    comparable = outsiders.trips.table["mode"].isin(card.modes).to_numpy()
    if not comparable.any():
        raise TrajFlowError(f"No holdout trip is in one of the model's modes: {', '.join(card.modes)}.")
    return everyone.take(~held_out(train, card.seed)), outsiders.take(comparable)


def _read_holdout(source: Any, reading: dict[str, Any]) -> Trips:
    trips = read_trips(source, **reading)
    if unit := reading.get("person_per"):
        # Each reading makes up its ids afresh, so the first file of both sets would be one person.
        ids = trips.table["user_id"].str.replace(f"^{unit}-", f"holdout-{unit}-", regex=True)
        return replace(trips, table=trips.table.assign(user_id=ids))
    return trips


def _apart(train: Trips, holdout: Trips) -> tuple[Group, Group]:
    if "user_id" not in train.table or "user_id" not in holdout.table:
        raise TrajFlowError(
            "An audit compares people, so both sets of trips need user ids. If each trip or file is a "
            "different person, say so with --person-per trip or --person-per file."
        )
    inside, outside = np.split(people_of(Trips.concat([train, holdout])), [len(train)])
    if both := len(np.intersect1d(inside, outside)):
        raise TrajFlowError(
            f"{both:,} of the holdout's {len(np.unique(outside)):,} people are in the training trips too, by "
            "their user id or by identical fixes. The holdout must be other people: split by person."
        )
    return Group(train, inside), Group(holdout, outside)
