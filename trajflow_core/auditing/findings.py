"""Each check's figure, reference, limit and verdict, and its advice on a failure."""

from typing import NamedTuple

from ..errors import Advice, Option
from .estimates import Estimate

PASS, FAIL, TOO_FEW = "pass", "fail", "too few people to tell"
MIN_GROUP_PEOPLE = 10  # on each side; resampling fewer gives intervals that cannot be trusted


class Finding(NamedTuple):
    value: float | None
    low: float | None
    high: float | None
    reference: float  # what would be measured if nothing leaked
    limit: float
    verdict: str

    @staticmethod
    def judged(estimate: Estimate, reference: float, limit: float, people: int) -> "Finding":
        """A pass has its whole interval within the limit. A failure is past it, and not by chance."""
        worse = 1 if limit > reference else -1
        best, worst = sorted((worse * estimate.low, worse * estimate.high))
        if people < MIN_GROUP_PEOPLE:
            verdict = TOO_FEW
        elif worse * estimate.value > worse * limit and best > worse * reference:
            verdict = FAIL
        else:
            verdict = PASS if worst <= worse * limit else TOO_FEW
        return Finding(*estimate, reference, round(limit, 4), verdict)

    @staticmethod
    def unmeasured(reference: float, limit: float) -> "Finding":
        return Finding(None, None, None, reference, limit, TOO_FEW)


class Check(NamedTuple):
    title: str
    advice: Advice  # on a failure


_SHORTER = Option("minutes", None, "to train for less time")
_MEMBERSHIP = Advice(
    "An attacker can tell who is in the data. If an atlas attack is the best, share generated trips but not "
    "the model's folder. More people's trips help against every attack.",
    (_SHORTER,),
)
CHECKS = {  # by the keys that cards and JSON store
    "copies": Check(
        "Generated trips that single out a real one",
        Advice(
            "Generated trips copy real ones: do not share them. More people's trips help.",
            (Option("recipe", "default"), Option("min_people", 3, "or more"), _SHORTER),
        ),
    ),
    "rare_ends": Check(
        "Generated ends at rarely used places",
        Advice(
            "Generated trips begin or end where only a few people do. Share a generated population, never "
            "answers to real trips' requests.",
            (Option("min_people", None, "to require more people when training"),),
        ),
    ),
    "variety": Check(
        "Variety under one request",
        Advice(
            "One request nearly always gets the same route, which may be someone's own. "
            "More people's trips help.",
            (_SHORTER,),
        ),
    ),
    "trip_auc": Check("Membership by trip: AUC", _MEMBERSHIP),
    "trip_caught": Check("Membership by trip: TPR at 1% FPR", _MEMBERSHIP),
    "person_auc": Check("Membership by person: AUC", _MEMBERSHIP),
    "person_caught": Check("Membership by person: TPR at 1% FPR", _MEMBERSHIP),
}
