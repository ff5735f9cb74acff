"""The result of an evaluation, as tables, text and JSON."""

import json
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..errors import Advice, Spelling, as_keyword


@dataclass(frozen=True, repr=False)
class Report:
    """Each table has rows for the generated trips and for every reference. Lower is better."""

    scores: pd.DataFrame  # by row
    distances: pd.DataFrame  # by matching (paired or nearest), measure and row
    modes: pd.DataFrame  # by mode and row, with the real trips too
    advice: list[Advice]

    def __repr__(self) -> str:
        return self.spelled()

    def spelled(self, spell: Spelling = as_keyword) -> str:
        """The tables and the advice as text, with each option written by `spell`."""
        tables = {
            "Density: Jensen-Shannon divergence, nats. Length, duration: 0.1 is about 10% off.": self.scores,
            "Kilometres to the real trip with the same request (paired), and to the nearest.": self.distances,
            "Length and duration by mode.": self.modes,
        }
        parts = [
            f"{title}\n{table.to_string(float_format='{:.3f}'.format, na_rep='-', index_names=False)}"
            for title, table in tables.items()
        ]
        return "\n\n".join(
            ["Lower is better throughout.", *parts, *(each.spelled(spell) for each in self.advice)]
        )

    def to_json(self, spell: Spelling = as_keyword) -> str:
        tables = {name: _nested(getattr(self, name)) for name in ("scores", "distances", "modes")}
        return json.dumps(tables | {"notes": [each.spelled(spell) for each in self.advice]}, indent=2)


def _nested(table: pd.DataFrame) -> dict[Any, Any]:
    """A level of keys for each level of the index, then one for the columns. Missing values are None."""
    if table.index.nlevels == 1:
        return json.loads(table.to_json(orient="index"))
    return {key: _nested(part.droplevel(0)) for key, part in table.groupby(level=0, sort=False)}
