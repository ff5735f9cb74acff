"""`audit`: every check, run on members and outsiders."""

from collections.abc import Iterator, Sized
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..data.dataset import TripDataset
from ..data.requests import Requests
from ..data.trips import Trips
from ..errors import TrajFlowError
from ..evaluation.references import sample_rows
from ..files import read_dataset, read_trips
from ..model import Model, load_model
from .attacks import AnswerDistances, on_model, on_population, with_all_together
from .copies import copies
from .estimates import Estimate, bootstrap_mean
from .findings import Finding
from .groups import members_and_outsiders
from .membership import membership
from .neighbours import ResampledPaths
from .rare_ends import rare_ends
from .result import Audit
from .targets import Group, Targets

USUAL_MIN_PEOPLE = 3
MIN_VARIETY = 0.2


class AuditSize(NamedTuple):
    trips: int  # of members, of outsiders, and of the generated ones that are searched for copies
    population: int  # generated trips
    answers: int  # to each request
    draws: int  # of noise, for each trip's loss


FULL, QUICK = AuditSize(2000, 20_000, 4, 32), AuditSize(500, 2000, 2, 8)


def audit(model: Any, train: Any, holdout: Any = None, **reading: Any) -> Audit:
    """Measure what a model, or a set of generated trips, gives away about the people in `train`.

    Args:
        model: A `Model`, its folder or a shipped model's name; or generated trips, or a file of them.
        train: The trips that it learned from: anything that `read_trips` takes.
        holdout: Other people's trips, in any of the same forms. By default, those whom training set aside.
        **reading: Options of `read_trips`, for `train` and `holdout`.

    Example:
        >>> result = audit("model", "train.parquet", "holdout.parquet")
        >>> passed = result.verdict == "pass"
    """
    if isinstance(model, str | Path) and not Path(model).is_file():
        model = load_model(model)
    subject, card = (model, model.card) if isinstance(model, Model) else (read_trips(model), None)
    train = read_dataset(train, **reading)
    holdout = None if holdout is None else _read_holdout(holdout, reading)
    for name, trips in {"generated": subject, "training": train, "holdout": holdout}.items():
        if isinstance(trips, Sized) and not len(trips):
            raise TrajFlowError(f"There are no {name} trips to audit.")
    size = QUICK if card and card.research else FULL  # research recipes generate slowly
    return run_checks(subject, *members_and_outsiders(card, train, holdout), size)


def quick_audit(
    model: Model, dataset: TripDataset, person: np.ndarray, learned: np.ndarray, aside: np.ndarray
) -> dict[str, Any]:
    """The figures for a new model's card. `learned` and `aside` mask its members' and outsiders' trips."""
    everyone = Group(dataset, person)
    return run_checks(model, everyone.take(learned), everyone.take(aside), QUICK).figures()


def run_checks(subject: Model | Trips, members: Group, outsiders: Group, size: AuditSize) -> Audit:
    targets = Targets.of(members, outsiders, size.trips)
    others = outsiders.sample(size.trips)
    population = subject if isinstance(subject, Trips) else _population(subject, members, size)
    examined = population.take(sample_rows(population, size.trips))
    # With min_people=1 no place would count as rare, and the check could not fail.
    min_people = subject.min_people if isinstance(subject, Model) else 1

    findings = {}
    findings["copies"], riskiest = copies(examined, members, others)
    findings["rare_ends"] = rare_ends(
        examined, members, others, min_people if min_people > 1 else USUAL_MIN_PEOPLE
    )
    scores = on_population(ResampledPaths.of(population), targets)
    if isinstance(subject, Model):
        answers = AnswerDistances.of(subject, targets, size.answers)
        findings["variety"] = _variety(answers, targets)
        scores |= on_model(subject, targets, answers, size.draws)
    on_membership, attacks = membership(with_all_together(scores), targets)
    sizes = {
        "trips": int(targets.member.sum()),
        "members": len(np.unique(targets.person[targets.member])),
        "outsiders": len(np.unique(targets.person[~targets.member])),
        "generated": len(population),
    }
    return Audit(findings | on_membership, attacks, sizes, list(_notes(subject, members)), riskiest)


def _population(model: Model, members: Group, size: AuditSize) -> Trips:
    if model.card.research:
        ends = members.trips.ends
        return model.generate(Requests.like(ends.take(sample_rows(ends, size.population))))
    return model.generate(size.population)


def _variety(answers: AnswerDistances, targets: Targets) -> Finding:
    """The distance between answers to an outsider's request, over their distance to the real trip."""
    outside = ~targets.member
    ratio = bootstrap_mean(
        (answers.to_first.mean(axis=1) - answers.to_real.mean(axis=1))[outside], targets.person[outside]
    )
    people = len(np.unique(targets.person[outside]))
    return Finding.judged(Estimate(*np.exp(ratio).round(4).tolist()), 1.0, MIN_VARIETY, people)


def _notes(subject: Model | Trips, members: Group) -> Iterator[str]:
    if members.trips.ends.notes.get("simulated"):
        yield "The training trips are simulated: these figures say nothing of real people."
    if isinstance(subject, Trips):
        yield "Only generated trips were audited. Whoever holds the model's folder has stronger attacks."
    elif subject.card.research:
        yield "This recipe takes requests only, so its population answers training trips' own requests."


def _read_holdout(source: Any, reading: dict[str, Any]) -> TripDataset:
    dataset = read_dataset(source, **reading)
    if unit := reading.get("person_per"):
        # Each reading makes up its ids afresh, so the first file of both sets would be one person.
        ids = dataset.ends.table["user_id"].str.replace(f"^{unit}-", f"holdout-{unit}-", regex=True)
        return dataset.assign(user_id=ids)
    return dataset
