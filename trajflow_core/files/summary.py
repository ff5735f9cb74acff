"""What was read, what was kept, and why the rest was dropped."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..data.trips import UNKNOWN_MODE
from ..errors import Advice, Option, Spelling, TrajFlowError, as_keyword
from .parsing.columns import listed

NAME_PEOPLE = Option("columns", {"user_id": "NAME"}, "for the column that tells people apart")
SMALLER_STAYS = Option("stay_radius", None, "below 100 for movement within a small area")
CURES = {  # for an empty result, by the reason for which fixes were dropped
    "stay": SMALLER_STAYS,
    "went nowhere": SMALLER_STAYS,
    "poor accuracy": Option("max_accuracy", None, "to keep coarser fixes"),
    "flagged invalid": Option("keep_invalid", True),
    "not selected": Option("where", None, "with another value"),
    "outside the dates": Option("dates", None, "with other days"),
}


@dataclass
class Summary:
    """`fixes_read` is `fixes_kept` plus all of `dropped`. Rows that hold no fix are in `skipped`."""

    fixes_read: int = 0
    fixes_kept: int = 0
    trips: int = 0
    people: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    modes: dict[str, int] = field(default_factory=dict)
    timezone: str = ""
    departures_by_hour: list[int] = field(default_factory=list)
    unused_columns: list[str] = field(default_factory=list)
    remarks: list[Advice] = field(default_factory=list)

    def remark(self, text: str, *options: Option) -> None:
        """Tell the user something, once. Any one of the options would change it."""
        if (advice := Advice(text, options)) not in self.remarks:
            self.remarks.append(advice)

    def describe(self, table: pd.DataFrame, departure: pd.DatetimeIndex, fixes: int, timezone: str) -> None:
        """Record what was kept."""
        self.fixes_kept, self.trips, self.timezone = fixes, len(table), timezone
        self.people = table["user_id"].nunique() if "user_id" in table else min(len(table), 1)
        self.modes = {str(mode): int(count) for mode, count in table["mode"].value_counts().items()}
        self.departures_by_hour = np.bincount(departure.hour, minlength=24).tolist()
        if "user_id" not in table:
            self.remark(
                "There are no user ids, so this counts as one person.",
                NAME_PEOPLE,
                Option("person_per", "file"),
                Option("person_per", "trip"),
            )
        if self.modes.get(UNKNOWN_MODE, 0) > len(table) / 2:
            self.remark(
                f"{self.modes[UNKNOWN_MODE]:,} of {len(table):,} trips have no mode.",
                Option("modes", "infer", "to tell modes from the movement"),
                Option("modes", "CAR", "for a fleet"),
                Option("modes_from", None, "to learn them from labelled trips"),
            )

    def unused_columns_text(self) -> str:
        """A sentence to append to a message, if there are any."""
        return f" Unused columns: {listed(self.unused_columns)}." if self.unused_columns else ""

    def to_dict(self, spell: Spelling = as_keyword) -> dict[str, Any]:
        remarks = [remark.spelled(spell) for remark in self.remarks]
        return vars(self) | {
            "dropped": dict(+self.dropped),
            "skipped": dict(+self.skipped),
            "remarks": remarks,
        }

    @staticmethod
    def from_dict(saved: dict[str, Any]) -> "Summary":
        """The reverse of `to_dict`, except that a remark's options stay part of its text."""
        counts = {name: Counter(saved[name]) for name in ("dropped", "skipped")}
        fields: dict[str, Any] = saved | counts | {"remarks": [Advice(text) for text in saved["remarks"]]}
        return Summary(**fields)

    def __str__(self) -> str:
        return self.spelled()

    def spelled(self, spell: Spelling = as_keyword) -> str:
        lines = [
            f"Read {self.fixes_read:,} fixes and kept {self.fixes_kept:,}. "
            f"Trips: {self.trips:,}. People: {self.people:,}."
        ]
        counts = {"Fixes dropped": self.dropped, "Rows skipped": self.skipped, "Modes": self.modes}
        lines += [f"{title}: {_listed(count)}" for title, count in counts.items() if any(count.values())]
        if self.trips:
            lines.append(f"Departures by hour in {self.timezone}:")
            width = len(str(max(self.departures_by_hour))) + 3
            for start in (0, 12):
                hours = range(start, start + 12)
                lines.append("".join(f"{hour}h".rjust(width) for hour in hours))
                lines.append("".join(str(self.departures_by_hour[hour]).rjust(width) for hour in hours))
        if self.unused_columns:
            lines.append(self.unused_columns_text().strip())
        return "\n".join(lines + [remark.spelled(spell) for remark in self.remarks])


class NoTripsError(TrajFlowError):
    """The input was read, and none of it is a trip."""

    def __init__(self, summary: Summary) -> None:
        reasons = _listed(summary.dropped + summary.skipped)
        message = f"No trips in the {summary.fixes_read:,} fixes read" + (
            f" ({reasons})." if reasons else "."
        )
        cures = [cure for reason, cure in CURES.items() if summary.dropped[reason]]
        super().__init__(message, *dict.fromkeys(cures))
        self.summary = summary


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in Counter(counts).most_common() if count)
