"""How well the attacks tell members from other people, trip by trip and person by person."""

import numpy as np
import pandas as pd

from .estimates import Contest, Estimate, normal
from .findings import Finding
from .targets import Targets

FALSE_POSITIVES = 0.01
MOST_AUC, MOST_CAUGHT = 0.60, 0.05


def membership(
    scores: dict[str, np.ndarray], targets: Targets
) -> tuple[dict[str, Finding], dict[str, dict[str, Estimate]]]:
    """Findings on the worst attack, and every attack's own figures."""
    by_trip = pd.DataFrame({attack: normal(score) for attack, score in scores.items()})
    by_person = by_trip.groupby([targets.member, targets.person]).mean()
    member, person = (by_person.index.get_level_values(level).to_numpy() for level in (0, 1))
    people = int(min(member.sum(), (~member).sum()))

    findings, attacks = {}, {}
    for unit, table, inside, whose in (
        ("trip", by_trip, targets.member, targets.person),
        ("person", by_person, member, person),
    ):
        contest, columns = Contest(inside, whose), {name: table[name].to_numpy() for name in scores}
        aucs = attacks[f"{unit}_auc"] = {name: contest.auc(score) for name, score in columns.items()}
        findings[f"{unit}_auc"] = Finding.judged(_worst(aucs), 0.5, MOST_AUC, people)
        if (~inside).sum() * FALSE_POSITIVES < 1:
            findings[f"{unit}_caught"] = Finding.unmeasured(FALSE_POSITIVES, MOST_CAUGHT)
            continue
        caught = attacks[f"{unit}_caught"] = {
            name: contest.caught(score, FALSE_POSITIVES) for name, score in columns.items()
        }
        findings[f"{unit}_caught"] = Finding.judged(_worst(caught), FALSE_POSITIVES, MOST_CAUGHT, people)
    return findings, attacks


def _worst(estimates: dict[str, Estimate]) -> Estimate:
    """The highest value and the highest of each bound: any attack may be the best one."""
    return Estimate(*map(max, zip(*estimates.values(), strict=True)))
