"""A figure, what it is held against, and the verdict."""

from typing import NamedTuple

from .estimates import Estimate

PASS, FAIL, TOO_FEW = "pass", "fail", "too few people to tell"
LEAST_PEOPLE = 10  # on each side; resampling fewer gives intervals that cannot be trusted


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
        if people < LEAST_PEOPLE:
            verdict = TOO_FEW
        elif worse * estimate.value > worse * limit and best > worse * reference:
            verdict = FAIL
        else:
            verdict = PASS if worst <= worse * limit else TOO_FEW
        return Finding(*estimate, reference, round(limit, 4), verdict)

    @staticmethod
    def unmeasured(reference: float, limit: float) -> "Finding":
        return Finding(None, None, None, reference, limit, TOO_FEW)


class Topic(NamedTuple):
    title: str
    advice: str  # on a failure


_MEMBERS = (
    "Who is in the data can be told. If an atlas attack is the best, share generated trips but not the "
    "model's folder; otherwise train for fewer --minutes. More people's trips help against every attack."
)
TOPICS = {
    "copies": Topic(
        "Generated trips that single out a real one",
        "Generated trips copy real ones: do not share them. Use the default recipe, with --min-people 3 "
        "or more, and train for fewer --minutes or on more people.",
    ),
    "rare_ends": Topic(
        "Generated ends at rarely used places",
        "Generated trips begin or end where only a few people do. Raise --min-people, and share trips "
        "from `generate -n`, never from `--like`.",
    ),
    "variety": Topic(
        "Variety under one request",
        "One request nearly always gets the same route, which may be someone's own. Train for fewer "
        "--minutes or on more people.",
    ),
    "trip_auc": Topic("Telling a member's trip: AUC", _MEMBERS),
    "trip_caught": Topic("Members' trips caught at 1% false positives", _MEMBERS),
    "person_auc": Topic("Telling a member: AUC", _MEMBERS),
    "person_caught": Topic("Members caught at 1% false positives", _MEMBERS),
}
