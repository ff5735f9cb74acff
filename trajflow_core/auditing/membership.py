"""How well the attacks tell members from other people, trip by trip and person by person."""

import numpy as np
import pandas as pd

from .estimates import BootstrapROC, Estimate, normal_scores
from .findings import Finding
from .targets import Targets

FPR = 0.01
MAX_AUC, MAX_TPR = 0.60, 0.05


def membership(
    scores: dict[str, np.ndarray], targets: Targets
) -> tuple[dict[str, Finding], dict[str, dict[str, Estimate]]]:
    """Findings on the worst attack, and every attack's own figures."""
    by_trip = pd.DataFrame({attack: normal_scores(score) for attack, score in scores.items()})
    by_person = by_trip.groupby([targets.member, targets.person]).mean()
    member, person = (by_person.index.get_level_values(level).to_numpy() for level in (0, 1))
    people = int(min(member.sum(), (~member).sum()))

    findings, attacks = {}, {}  # cards and JSON store the TPR at 1% FPR under the keys "*_caught"
    for unit, table, inside, whose in (
        ("trip", by_trip, targets.member, targets.person),
        ("person", by_person, member, person),
    ):
        roc, columns = BootstrapROC(inside, whose), {name: table[name].to_numpy() for name in scores}
        aucs = attacks[f"{unit}_auc"] = {name: roc.auc(score) for name, score in columns.items()}
        findings[f"{unit}_auc"] = Finding.judged(_worst(aucs), 0.5, MAX_AUC, people)
        if (~inside).sum() * FPR < 1:
            findings[f"{unit}_caught"] = Finding.unmeasured(FPR, MAX_TPR)
            continue
        tprs = attacks[f"{unit}_caught"] = {name: roc.tpr_at(score, FPR) for name, score in columns.items()}
        findings[f"{unit}_caught"] = Finding.judged(_worst(tprs), FPR, MAX_TPR, people)
    return findings, attacks


def _worst(estimates: dict[str, Estimate]) -> Estimate:
    """The highest value and the highest of each bound: any attack may be the best one."""
    return Estimate(*map(max, zip(*estimates.values(), strict=True)))
