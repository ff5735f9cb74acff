"""How well the attacks tell members from outsiders, trip by trip and person by person.

Groups of people differ by chance, which an attack can pick up with no leak at all. The control for that is
the same attack on the shadow model that saw neither group: corrected = AUC - control + 1/2. Each pair of
groups is attacked both ways round, and its two controls sum to 1. So the mean of the corrected AUCs is
exactly the mean of each model's AUC against both other groups, which is what is computed here.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from .estimates import ROC, Estimate, bootstrap_weights, normal_scores
from .findings import Finding

FPR = 0.01
# Reference and limit. Cards and JSON store the TPR at that FPR under the keys "*_caught".
LIMITS = {"auc": (0.5, 0.60), "caught": (FPR, 0.05)}


class Trial(NamedTuple):
    """The attacks on one model."""

    member: np.ndarray  # masks the target trips of the people whom it learned from
    scores: dict[str, np.ndarray]  # of the target trips, by attack; one that is absent found nothing to read


def membership(
    trials: Sequence[Trial], person: np.ndarray
) -> tuple[dict[str, Finding], dict[str, dict[str, Estimate]]]:
    """Findings on the best attack, and every attack's own figures. `person` is by target trip."""
    findings = {
        f"{unit}_{figure}": Finding.unmeasured(*LIMITS[figure])
        for unit in ("trip", "person")
        for figure in LIMITS
    }
    if not trials:
        return findings, {}
    members = np.array([trial.member for trial in trials])
    people = min(len(np.unique(person[side.any(axis=0)])) for side in (members, ~members))
    outsiders = min(len(np.unique(person[~member])) for member in members)
    names = list(dict.fromkeys(name for trial in trials for name in trial.scores))

    attacks = {}
    for unit, item in {"trip": np.arange(len(person)), "person": person}.items():
        # A person has the same weight in every trial, so that repeats do not pass for more people.
        weights = bootstrap_weights(pd.Series(person).groupby(item).first().to_numpy())
        aucs, tprs = np.mean([_figures(trial, names, item, weights) for trial in trials], axis=0)
        for figure, values in ({"auc": aucs} | ({"caught": tprs} if outsiders * FPR >= 1 else {})).items():
            key = f"{unit}_{figure}"
            attacks[key] = {
                name: Estimate.of(own, people, len(names)).as_share()
                for name, own in zip(names, values, strict=True)
            }
            findings[key] = Finding.judged(_best(values, attacks[key]), *LIMITS[figure], people)
    return findings, attacks


def _figures(trial: Trial, names: list[str], item: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(2, attacks, resamples) AUC and TPR. An item's score is the mean of its trips'."""
    table = pd.DataFrame({name: normal_scores(trial.scores.get(name, 0 * item)) for name in names})
    scores, member = table.groupby(item).mean(), pd.Series(trial.member).groupby(item).first().to_numpy()
    curves = (ROC(scores[name].to_numpy(), member, weights) for name in names)
    return np.stack([[curve.auc(), curve.tpr_at(FPR)] for curve in curves], axis=1)


def _best(values: np.ndarray, estimates: dict[str, Estimate]) -> Estimate:
    """The highest bounds, and the highest figure less what picking it gains by luck (Efron's optimism)."""
    luckiest = values[:, 1:].argmax(axis=0)
    optimism = max(0.0, float(np.mean(values[:, 1:].max(axis=0) - values[luckiest, 0])))
    value, low, high = map(max, zip(*estimates.values(), strict=True))
    return Estimate(max(value - optimism, low), low, high).as_share()
