"""The result of an evaluation, as tables, text and JSON."""

import json
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..errors import Advice, Spelling, as_keyword
from .verdicts import WITHIN_NOISE, by_mode, findings

ROUTES_SHOWN = 5


@dataclass(frozen=True, repr=False)
class Report:
    """The first three tables have rows for the generated trips and for every reference. Lower is better."""

    scores: pd.DataFrame  # by row
    distances: pd.DataFrame  # by matching (paired or nearest), measure and row
    modes: pd.DataFrame  # by mode and row, with the real trips too
    advice: list[Advice]
    verdicts: pd.DataFrame  # on the generated trips, by mode ("All modes" first) and figure
    routes: pd.DataFrame  # by busy pair of zones. It names real trips' places, so is not for sharing.

    def __repr__(self) -> str:
        return self.spelled()

    @property
    def length_bias(self) -> str:
        """Whether the main mode's trips are too long or too short. Empty if they are within noise."""
        mode = self.modes["trips"].xs("real", level="row").idxmax()
        if self.verdicts["verdict"].get((mode, "length"), WITHIN_NOISE) == WITHIN_NOISE:
            return ""
        medians = self.modes["km_p50"].xs(mode)
        own, real = (round(medians[row], 2) for row in ("generated", "real"))
        if own == real:
            return ""
        way = "long" if own > real else "short"
        return f"The median {mode} trip is too {way}: {own:,.2f} km, against {real:,.2f} km."

    def spelled(self, spell: Spelling = as_keyword) -> str:
        """The tables, the advice and the verdicts as text, with each option written by `spell`."""
        scores = self.scores.dropna(axis="columns", how="all")
        figures = self.modes.columns.intersection(self.scores.columns).drop("trips")
        tables = {
            "Verdicts by mode.": by_mode(self.verdicts).T,
            "Scores. Lower is better throughout.": scores.astype(object).T,
            "Kilometres to the real trip with the same request (paired), and to the nearest.": self.distances,
            "Trips by mode.": self.modes.drop(columns=figures),
            "Scores by mode.": self.modes[figures].drop("real", level="row"),
            "Where the routes of the busiest pairs of zones differ most. These are real trips' places.": (
                self.routes.head(ROUTES_SHOWN)
            ),
        }
        parts = [f"{title}\n{_text(table)}" for title, table in tables.items() if not table.empty]
        found = "\n".join(f"{verdict:>12}  {sentence}" for verdict, sentence in findings(self.verdicts))
        advice = [each.spelled(spell) for each in self.advice]
        return "\n\n".join(filter(None, [*parts, *advice, found, self.length_bias]))

    def to_json(self, spell: Spelling = as_keyword) -> str:
        tables = {name: _nested(getattr(self, name)) for name in ("scores", "distances", "modes", "verdicts")}
        routes = json.loads(self.routes.to_json(orient="records"))
        notes = [each.spelled(spell) for each in self.advice]
        return json.dumps(tables | {"routes": routes, "notes": notes}, indent=2)


def _text(table: pd.DataFrame) -> str:
    shown = table.dropna(axis="columns", how="all")
    return shown.to_string(float_format="{:.3f}".format, na_rep="-", index_names=False)


def _nested(table: pd.DataFrame) -> dict[Any, Any]:
    """A level of keys for each level of the index, then one for the columns. Missing values are None."""
    if table.index.nlevels == 1:
        return json.loads(table.to_json(orient="index"))
    return {key: _nested(part.droplevel(0)) for key, part in table.groupby(level=0, sort=False)}
