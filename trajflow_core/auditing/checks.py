"""`audit`: the checks of a model itself, and the attacks on it or on its shadow models."""

import time
from collections.abc import Iterator, Sized
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..data.dataset import TripDataset
from ..data.requests import Requests
from ..data.trips import Trips
from ..errors import Advice, Option, TrajFlowError
from ..evaluation.references import sample_rows
from ..files import read_dataset, read_trips
from ..model import Model, load_model
from ..model.checks import check_training
from .attacks import on_model, on_population
from .copies import copies
from .groups import Groups, groups_for
from .membership import Trial, membership
from .rare_ends import RarePlaces
from .result import Audit
from .shadow_models import GROUPS, attack_shadow_models
from .targets import Group, Targets
from .variety import variety

USUAL_MIN_PEOPLE = 3
GENERATED_PER_REAL = 5  # at most, so that a small model is audited quickly
TRIPS_PER_MINUTE = 40_000  # of the budget, that shadow models learn from; beyond, people are sampled,
FEWEST_STUDIED = 300  # but no fewer than so many


class AuditSize(NamedTuple):
    targets: int  # real trips that are attacked
    examined: int  # generated trips that are searched for copies, and real ones to compare them with
    population: int  # generated trips, of each model
    answers: int  # to each request
    draws: int  # of noise, for each trip's loss


FULL, QUICK = AuditSize(4000, 2000, 10_000, 2, 16), AuditSize(1000, 500, 2000, 2, 8)


def audit(model: Any, train: Any, holdout: Any = None, *, minutes: float = 10, **reading: Any) -> Audit:
    """Measure what a model, or a set of generated trips, gives away about the people in `train`.

    Args:
        model: A `Model`, its folder or a shipped model's name; or generated trips, or a file of them.
        train: The trips that it learned from: anything that `read_trips` takes.
        holdout: Other people's trips, in any of the same forms, to attack the model itself with. By default
            the audit splits `train` by person, and attacks shadow models trained with the same options.
        minutes: The time budget of the whole audit. One split is made, however short it is.
        **reading: Options of `read_trips`, for `train` and `holdout`.

    Example:
        >>> result = audit("model", "train.parquet", "holdout.parquet")
        >>> passed = result.verdict == "pass"
    """
    check_training(minutes, seed=0, min_people=1)
    deadline = time.monotonic() + 60 * minutes
    name = Path(model).resolve().name if isinstance(model, str | Path) else ""
    if isinstance(model, str | Path) and not Path(model).is_file():
        model = load_model(model)
    subject = model if isinstance(model, Model) else read_trips(model)
    if isinstance(subject, Model):  # training inferred modes with the help of its railways
        reading = {"network": subject.network} | reading
    train = read_dataset(train, **reading)
    holdout = None if holdout is None else _read_holdout(holdout, reading)
    for kind, trips in {"generated": subject, "training": train, "holdout": holdout}.items():
        if isinstance(trips, Sized) and not len(trips):
            raise TrajFlowError(f"There are no {kind} trips to audit.")
    return replace(_checked(subject, train, holdout, minutes, deadline), name=name)


def _checked(
    subject: Model | Trips, train: TripDataset, holdout: TripDataset | None, minutes: float, deadline: float
) -> Audit:
    model = subject if isinstance(subject, Model) else None
    groups = groups_for(model, train, holdout)
    size = QUICK if model and model.card.research else FULL  # research recipes generate slowly

    # The targets are members and outsiders. With no outsiders they are members, of as many as time allows.
    given, members, outsiders, unseen = groups
    others = [outsiders] if outsiders else []
    studied = given if outsiders else _some_people(given, int(TRIPS_PER_MINUTE * max(minutes, 1)))
    targets = Targets.of([members.take(np.isin(members.person, studied.person)), *others], size.targets)
    member = np.isin(targets.person, members.person)

    # Check the subject itself.
    population = subject if isinstance(subject, Trips) else _population(subject, members, size)
    examined = population.take(sample_rows(population, size.examined))
    found, riskiest = copies(examined, members, (outsiders or members).sample(size.examined))
    places = RarePlaces.of(targets, [given, *others], max(model.min_people if model else 0, USUAL_MIN_PEOPLE))
    findings = {"copies": found, "rare_ends": places.finding([places.hits(population)], [member])}
    if model:
        findings["variety"] = variety(model, unseen)
    notes = list(_notes(model, groups, studied))

    # Attack it, or else its shadow models.
    def attack(shadow: Model, people: np.ndarray) -> tuple[Trial, np.ndarray]:
        generated = _population(shadow, members.take(np.isin(members.person, people)), size)
        scores = on_model(shadow, generated, targets, size.answers, size.draws)
        return Trial(np.isin(targets.person, people), scores), places.hits(generated)

    if model is None:
        trials = [Trial(member, on_population(population, targets))]
    elif outsiders:
        trials = [Trial(member, on_model(model, population, targets, size.answers, size.draws))]
    else:
        results, more = attack_shadow_models(model, studied, np.unique(targets.person), deadline, attack)
        trials, notes = [trial for trial, _ in results], notes + more
        findings["shadow_rare_ends"] = places.finding(
            [hits for _, hits in results], [trial.member for trial in trials]
        )
    on_membership, attacks = membership(trials, targets.person)
    sizes = {
        "trips": int(member.sum()),
        "members": len(np.unique(targets.person[member])),
        "outsiders": len(np.unique(targets.person[~member])),
        "generated": len(population),
        "splits": len(trials) // GROUPS,
    }
    card = model.card if model else None
    return Audit(findings | on_membership, attacks, sizes, notes, riskiest, card=card)


def _some_people(group: Group, trips: int) -> Group:
    """Random people with all their trips, until there are about so many trips."""
    people, sizes = np.unique(group.person, return_counts=True)
    order = np.random.default_rng(0).permutation(len(people))
    enough = max(np.searchsorted(np.cumsum(sizes[order]), trips) + 1, FEWEST_STUDIED)
    return group.take(np.isin(group.person, people[order[:enough]]))


def _population(model: Model, members: Group, size: AuditSize) -> Trips:
    ends = members.trips.ends
    if model.card.research:
        return model.generate(Requests.like(ends.take(sample_rows(ends, size.population))))
    return model.generate(int(np.clip(GENERATED_PER_REAL * len(ends), size.examined, size.population)))


def _notes(model: Model | None, groups: Groups, studied: Group) -> Iterator[Advice]:
    given = groups.given.trips
    if given.ends.notes.get("simulated"):
        yield Advice("The training trips are simulated: these figures say nothing of real people.")
    if "user_id" not in given.ends.table:
        yield Advice("These trips have no ids, so they all count as one person's.")
    if len(studied.trips) < len(given):
        yield Advice(
            f"The time allowed shadow models of only {len(studied.trips) / len(given):.0%} of the trips.",
            (Option("minutes", None, "to allow more"),),
        )
    if model is None:
        yield Advice(
            "Only generated trips were audited. Whoever holds the model's folder has stronger attacks."
        )
        return
    if model.record is None:
        yield Advice(
            "The model's private record is not beside its folder, so nothing confirms that it learned from "
            "these trips. If it did not, the checks of the model itself say nothing."
        )
    if model.card.research:
        yield Advice(
            "This recipe takes requests only, so its population answers training trips' own requests."
        )
    elif model.card.set_aside and not groups.outsiders:
        yield Advice(
            "An earlier version trained this model, in a way that cannot be repeated. Its shadow models have "
            "no privacy at all, and may give away more than it does.",
            (Option("holdout", None, "to attack the model itself, with other people's trips"),),
        )


def _read_holdout(source: Any, reading: dict[str, Any]) -> TripDataset:
    dataset = read_dataset(source, **reading)
    if unit := reading.get("person_per"):
        # Each reading makes up its ids afresh, so the first file of both sets would be one person.
        ids = dataset.ends.table["user_id"].str.replace(f"^{unit}-", f"holdout-{unit}-", regex=True)
        return dataset.assign(user_id=ids)
    return dataset
