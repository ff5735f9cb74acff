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
        return Finding(*estimate, reference, limit, verdict)

    @staticmethod
    def unmeasured(reference: float, limit: float) -> "Finding":
        return Finding(None, None, None, reference, limit, TOO_FEW)

    @property
    def is_past_limit(self) -> bool:
        return self.value is not None and (self.value - self.limit) * (self.limit - self.reference) > 0


class Check(NamedTuple):
    title: str
    meaning: str  # of its figure, for a reader outside the field
    advice: str  # on a failure


_MEMBERSHIP = "An attacker who holds someone's real trips can tell whether that person is in the data."
_RARE_ENDS = "Generated trips begin or end at places that only a few members use, such as their homes."
CHECKS = {  # by the keys that cards and JSON store
    "copies": Check(
        "Generated trips that single out a real one",
        "The share that lie unusually close to one person's real trip.",
        "Generated trips copy real ones: do not share them.",
    ),
    "rare_ends": Check(
        "Generated ends at rarely used places",
        "How many times more often trips end at a member's rare place, such as a home, than at others.",
        _RARE_ENDS,
    ),
    "shadow_rare_ends": Check(
        "Rarely used places, in the shadow models",
        "The same, at members' rare places against outsiders'.",
        _RARE_ENDS,
    ),
    "variety": Check(
        "Variety under one request",
        "How much the routes between two places differ. Here a low figure is the bad one.",
        "One request nearly always gets the same route, which may be someone's own.",
    ),
    "trip_auc": Check(
        "Membership by trip: AUC",
        "How often the best attack picks the member's from two trips.",
        _MEMBERSHIP,
    ),
    "trip_caught": Check(
        "Membership by trip: TPR at 1% FPR",
        "The share of members' trips that it finds while wrongly picking 1% of outsiders'.",
        _MEMBERSHIP,
    ),
    "person_auc": Check(
        "Membership by person: AUC",
        "How often the best attack picks the member from two people.",
        _MEMBERSHIP,
    ),
    "person_caught": Check(
        "Membership by person: TPR at 1% FPR",
        "The share of members that it finds while wrongly picking 1% of outsiders.",
        _MEMBERSHIP,
    ),
}


def advice_on(failed: list[str], protected: bool) -> list[Advice]:
    """What the failed checks mean, and then how to train a safer model."""
    cure = (
        Advice("Train again with a stronger guarantee.", (Option("epsilon", None, "with a lower value"),))
        if protected
        else Advice("Share only a protected model's trips.", (Option("epsilon", 4, "when training"),))
    )
    return [*dict.fromkeys(Advice(CHECKS[name].advice) for name in failed), cure] if failed else []
