"""The result of an audit, as tables, text and JSON."""

import json
import textwrap
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..errors import Advice, Spelling, as_keyword
from ..model.card import Card
from .attacks import ATTACKS
from .copies import ClosestPairs
from .estimates import CONFIDENCE, Estimate
from .findings import CHECKS, FAIL, PASS, TOO_FEW, Finding, advice_on

COLUMNS = {
    "trip_auc": "trip AUC",
    "trip_caught": "trip TPR",
    "person_auc": "person AUC",
    "person_caught": "person TPR",
}
TERMS = (
    "AUC is how often an attack picks the member from a pair: 0.5 is a guess. TPR at 1% FPR is the share of "
    "members that it finds while wrongly picking 1% of outsiders."
)


@dataclass(frozen=True, repr=False)
class Audit:
    """Its figures are exact and outside any guarantee, so it is never stored in a model's folder."""

    findings: dict[str, Finding]  # by the keys of CHECKS
    attacks: dict[str, dict[str, Estimate]]  # by the keys of COLUMNS, then by attack
    sample_sizes: dict[str, int]  # members' trips, members, outsiders, generated trips and splits
    notes: list[Advice]  # on what limits these figures
    riskiest: ClosestPairs | None = None  # the only part that holds real trips; no text, JSON or page has it
    name: str = ""  # of the folder or file that was audited
    card: Card | None = None

    @property
    def membership_auc(self) -> float | None:
        """Of the best attack on trips: 0.5 is a guess, and 1 is certainty. None if none could be made."""
        return self.findings["trip_auc"].value

    @property
    def verdict(self) -> str:
        verdicts = {finding.verdict for finding in self.findings.values()}
        return next(verdict for verdict in (FAIL, TOO_FEW, PASS) if verdict in verdicts)

    @property
    def is_past_a_limit(self) -> bool:
        """Whether a check fails, or has a figure past its limit that may be chance."""
        return any(finding.is_past_limit for finding in self.findings.values())

    @property
    def headline(self) -> str:
        if self.verdict == PASS:
            return "No check found a leak. That is evidence, not proof."
        count = sum(finding.verdict == self.verdict for finding in self.findings.values())
        checks = f"{count} of its {len(self.findings)} checks"
        if self.verdict == FAIL:
            return f"The audit fails: {checks} found a leak."
        if self.is_past_a_limit:
            return (
                "A figure is past its limit, with too few people to tell a leak from chance. Assume a leak."
            )
        return f"The audit cannot tell: there is too little evidence for {checks}. This is not a pass."

    @property
    def subject(self) -> str:
        """What was audited, as it can be found again."""
        name = self.name and f"“{self.name}”"
        words = ["the model", name, f"(id {self.card.id})"] if self.card else ["the generated trips", name]
        return " ".join(filter(None, words))

    @property
    def advice(self) -> list[Advice]:
        """What the checks that failed mean, and what to change."""
        failed = [name for name, finding in self.findings.items() if finding.verdict == FAIL]
        return advice_on(failed, bool(self.card and self.card.protected))

    @property
    def method(self) -> str:
        if self.sample_sizes["outsiders"]:
            design = (
                "The attacks tried to tell {trips:,} trips of {members:,} members from as many of "
                "{outsiders:,} outsiders. Any other difference between the two groups reads as a leak."
            )
        elif splits := self.sample_sizes["splits"]:
            times = "once" if splits == 1 else f"{splits} times"
            design = (
                f"The people were split at random into three groups {times}, and a shadow model (a "
                "stand-in, with the model's options) was trained on each group. The attacks tried to "
                "tell each one's members from outsiders, on {trips:,} trips of {members:,} people. Chance "
                "differences between two groups are corrected by the model that saw neither."
            )
        else:
            design = "No attack on membership could be made."
        own = (
            " The other checks used {generated:,} generated trips. The reference is what no leak would give."
        )
        if self.card and self.card.protected:
            own += " The guarantee allows a figure a little above it, so the limit decides."
        return (design + own).format(**self.sample_sizes) + f" Intervals are {CONFIDENCE:.0%}. {TERMS}"

    def findings_table(self) -> pd.DataFrame:
        rows = {
            CHECKS[name].title: {
                "figure": "n/a" if found.value is None else f"{found.value:.3f}",
                "interval": "n/a" if found.value is None else f"{found.low:.3f} to {found.high:.3f}",
                "reference": f"{found.reference:.3f}",
                "limit": f"{'at least' if found.limit < found.reference else 'at most'} {found.limit:.3f}",
                "verdict": found.verdict,
            }
            for name, found in self.findings.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("check")

    def attacks_table(self) -> pd.DataFrame:
        columns = {
            COLUMNS[figure]: {
                name: "{:.3f} ({:.2f} to {:.2f})".format(*each[name]) for name in ATTACKS if name in each
            }
            for figure, each in self.attacks.items()
        }
        return pd.DataFrame(columns).rename_axis("attack")

    def __repr__(self) -> str:
        return self.spelled()

    def spelled(self, spell: Spelling = as_keyword) -> str:
        """The tables and the advice as text, with each option written by `spell`."""

        def filled(*texts: str) -> list[str]:
            return [textwrap.fill(text, 100, break_on_hyphens=False) for text in texts if text]

        tables = self.findings_table(), self.attacks_table()
        advice, notes = ([each.spelled(spell) for each in some] for some in (self.advice, self.notes))
        return "\n\n".join(
            [
                *filled(f"Privacy audit of {self.subject}. {self.card.guarantee if self.card else ''}"),
                *filled(self.headline),
                *(table.to_string(index_names=False) for table in tables if len(table)),
                *filled(" ".join(advice), self.method, *notes),
            ]
        )

    def figures(self) -> dict[str, Any]:
        """Figures and verdicts alone, in the form that cards of formats 1 and 2 hold."""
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
        return Audit(findings, attacks, {"splits": 0} | figures["sample"], [])

    def to_json(self, spell: Spelling = as_keyword) -> str:
        subject = {"name": self.name} | {
            key: getattr(self.card, key, None) for key in ("id", "epsilon", "delta")
        }
        advice, notes = ([each.spelled(spell) for each in some] for some in (self.advice, self.notes))
        words = {"headline": self.headline, "advice": advice, "notes": notes}
        return json.dumps({"subject": subject} | self.figures() | words, indent=2)
