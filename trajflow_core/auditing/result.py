"""The result of an audit, as tables, text and JSON."""

import json
import textwrap
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..errors import Advice, Spelling, as_keyword
from .copies import ClosestPairs
from .estimates import CONFIDENCE, Estimate
from .findings import CHECKS, FAIL, PASS, TOO_FEW, Finding

HEADLINES = {
    PASS: "No check found a leak. That is evidence, not a guarantee.",
    FAIL: "Some checks fail: read what to change before you share.",
    TOO_FEW: "No check found a leak, but some had too few people to tell.",
}
COLUMNS = {
    "trip_auc": "trip AUC",
    "trip_caught": "trip TPR",
    "person_auc": "person AUC",
    "person_caught": "person TPR",
}


@dataclass(frozen=True, repr=False)
class Audit:
    findings: dict[str, Finding]  # by the keys of CHECKS
    attacks: dict[str, dict[str, Estimate]]  # by the keys of COLUMNS, then by attack
    sample_sizes: dict[str, int]  # trips on each side, members, outsiders and generated trips
    notes: list[str]  # what the audit does not cover
    riskiest: ClosestPairs | None = None  # the only part that holds real trips; no text, JSON or card has it

    @property
    def membership_auc(self) -> float:
        """Of the best attack on trips: 0.5 is a guess, and 1 is certainty."""
        return max(estimate.value for estimate in self.attacks["trip_auc"].values())

    @property
    def verdict(self) -> str:
        verdicts = {finding.verdict for finding in self.findings.values()}
        return next(verdict for verdict in (FAIL, TOO_FEW, PASS) if verdict in verdicts)

    @property
    def headline(self) -> str:
        return HEADLINES[self.verdict]

    @property
    def advice(self) -> list[Advice]:
        """What to change, for the checks that failed."""
        failed = [name for name, finding in self.findings.items() if finding.verdict == FAIL]
        return list(dict.fromkeys(CHECKS[name].advice for name in failed))

    @property
    def method(self) -> str:
        return (
            "Measured on {trips:,} trips of {members:,} members, as many of {outsiders:,} other people, and "
            "{generated:,} generated trips. The reference is what no leak would give. "
            "TPR is the share of members found when 1% of other people are taken for members (FPR). "
        ).format(**self.sample_sizes) + f"Intervals ({CONFIDENCE:.0%}) come from resampling people."

    def findings_table(self) -> pd.DataFrame:
        rows = {
            CHECKS[name].title: {
                "figure": "n/a" if found.value is None else f"{found.value:.3f}",
                "interval": "n/a" if found.value is None else f"{found.low:.3f} to {found.high:.3f}",
                "reference": f"{found.reference:.3f}",
                "limit": f"{found.limit:.3f}",
                "verdict": found.verdict,
            }
            for name, found in self.findings.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("check")

    def attacks_table(self) -> pd.DataFrame:
        columns = {
            COLUMNS[figure]: {
                name: "{:.3f} ({:.2f} to {:.2f})".format(*found) for name, found in each.items()
            }
            for figure, each in self.attacks.items()
        }
        return pd.DataFrame(columns).rename_axis("attack")

    def __repr__(self) -> str:
        return self.spelled()

    def spelled(self, spell: Spelling = as_keyword) -> str:
        """The tables and the advice as text, with each option written by `spell`."""
        advice = [each.spelled(spell) for each in self.advice]
        tables = [
            table.to_string(index_names=False) for table in (self.findings_table(), self.attacks_table())
        ]
        remarks = [
            textwrap.fill(text, 100, break_on_hyphens=False) for text in (*advice, self.method, *self.notes)
        ]
        return "\n\n".join([f"Privacy audit. {self.headline}", *tables, *remarks])

    def figures(self) -> dict[str, Any]:
        """Figures and verdicts alone, as a model's card keeps them."""
        return {
            "verdict": self.verdict,
            "membership_auc": self.membership_auc,
            "findings": {name: finding._asdict() for name, finding in self.findings.items()},
            "attacks": {
                figure: {name: estimate._asdict() for name, estimate in each.items()}
                for figure, each in self.attacks.items()
            },
            "sample": self.sample_sizes,
        }

    @staticmethod
    def from_figures(figures: dict[str, Any]) -> "Audit":
        findings = {name: Finding(**finding) for name, finding in figures["findings"].items()}
        attacks = {
            figure: {name: Estimate(**estimate) for name, estimate in each.items()}
            for figure, each in figures["attacks"].items()
        }
        return Audit(findings, attacks, figures["sample"], [])

    def to_json(self, spell: Spelling = as_keyword) -> str:
        advice = [each.spelled(spell) for each in self.advice]
        return json.dumps(self.figures() | {"advice": advice, "notes": self.notes}, indent=2)
