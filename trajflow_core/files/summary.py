"""An account of one reading, in which nothing vanishes silently."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..errors import Advice, Option, Spelling, TrajFlowError, as_keyword
from .parsing.columns import listed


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
                f"There are no user ids, so this counts as one person. {self.how_to_name_people()} "
                "If none does, see --person-per."
            )

    def how_to_name_people(self) -> str:
        unused = f" (unused columns: {listed(self.unused_columns)})" if self.unused_columns else ""
        return f"Name the column that tells people apart with --column user_id=NAME{unused}."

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
        return Summary(**saved | counts | {"remarks": [Advice(text) for text in saved["remarks"]]})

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
        return "\n".join(lines + [remark.spelled(spell) for remark in self.remarks])


class NoTripsError(TrajFlowError):
    """The input was read, and none of it is a trip."""

    def __init__(self, summary: Summary) -> None:
        reasons = _listed(summary.dropped + summary.skipped)
        message = f"No trips in the {summary.fixes_read:,} fixes read" + (
            f" ({reasons})." if reasons else "."
        )
        if summary.dropped["stay"] or summary.dropped["went nowhere"]:
            message += " For movement within a small area, lower --stay-radius."
        super().__init__(message)
        self.summary = summary


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in Counter(counts).most_common() if count)
