"""Every check, run on members and outsiders that are known to be different people."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..data.requests import Requests
from ..data.trips import Trips
from ..evaluation.references import sample
from ..model import Model
from .attacks import Answers, on_model, on_population, with_all_together
from .copies import copies
from .estimates import Estimate, mean_of
from .findings import Finding
from .membership import membership
from .nearness import Routes
from .places import rare_ends
from .result import Audit
from .targets import Group, Targets

USUAL_MIN_PEOPLE = 3
LEAST_VARIETY = 0.2


class Effort(NamedTuple):
    trips: int  # of members, of outsiders, and of the generated ones that are searched for copies
    population: int
    answers: int  # to each request
    draws: int  # of noise, for each trip's loss


FULL, QUICK = Effort(2000, 20_000, 4, 32), Effort(500, 2000, 2, 8)


def run_checks(subject: Model | Trips, members: Group, outsiders: Group, effort: Effort) -> Audit:
    targets = Targets.of(members, outsiders, effort.trips)
    others = outsiders.sample(effort.trips)
    population = subject if isinstance(subject, Trips) else population_of(subject, members, effort)
    examined = sample(population, effort.trips)
    # With --min-people 1 no place would count as rare, and the check could not fail.
    min_people = subject.min_people if isinstance(subject, Model) else 1

    findings = {}
    findings["copies"], riskiest = copies(examined, members, others)
    findings["rare_ends"] = rare_ends(
        examined, members, others, min_people if min_people > 1 else USUAL_MIN_PEOPLE
    )
    scores = on_population(Routes.of(population), targets)
    if isinstance(subject, Model):
        answers = Answers.of(subject, targets, effort.answers)
        findings["variety"] = _variety(answers, targets)
        scores |= on_model(subject, targets, answers, effort.draws)
    told, attacks = membership(with_all_together(scores), targets)
    sizes = {
        "trips": int(targets.member.sum()),
        "members": len(np.unique(targets.person[targets.member])),
        "outsiders": len(np.unique(targets.person[~targets.member])),
        "generated": len(population),
    }
    return Audit(findings | told, attacks, sizes, list(_caveats(subject, members)), riskiest)


def population_of(model: Model, members: Group, effort: Effort) -> Trips:
    if model.card.research:
        return model.generate(Requests.like(sample(members.trips.ends, effort.population)))
    return model.generate(effort.population)


def _variety(answers: Answers, targets: Targets) -> Finding:
    """How far answers lie from each other, over how far from the real trip of someone never seen."""
    outside = ~targets.member
    ratio = mean_of(
        (answers.spread.mean(axis=1) - answers.miss.mean(axis=1))[outside], targets.person[outside]
    )
    people = len(np.unique(targets.person[outside]))
    return Finding.judged(Estimate(*np.exp(ratio).round(4).tolist()), 1.0, LEAST_VARIETY, people)


def _caveats(subject: Model | Trips, members: Group) -> Iterator[str]:
    if members.trips.ends.notes.get("simulated"):
        yield "The training trips are simulated: these figures say nothing of real people."
    if isinstance(subject, Trips):
        yield "Only generated trips were audited. Whoever holds the model's folder has stronger attacks."
    elif subject.card.research:
        yield "This recipe takes requests only, so its population answers training trips' own requests."
