"""Verdicts and scores of one or more models on the same real trips."""

import pandas as pd
import streamlit as st

from ...errors import Advice
from ...evaluation import Report, evaluate
from ...evaluation.comparison import FIGURES as FIGURES_BY_MODE
from ...evaluation.score_table import COLUMNS, meanings, score_table
from ...evaluation.verdicts import CLOSE, LEGEND, OFF, WITHIN_NOISE, by_mode, findings
from ..choices import ChosenModel, cached
from ..markdown import escaped
from ..page import show_advice
from .comparison import Comparison

BADGES = {WITHIN_NOISE: "green", CLOSE: "orange", OFF: "red"}
FEWEST_TO_RANK = 200  # trips
FULL_MINUTES = 9  # a run of ten ends a little early
HEADINGS = {name: heading for heading, (name, _) in COLUMNS.items()}


def reports_of(comparison: Comparison) -> dict[str, Report]:
    return {chosen.name: _report(comparison.key, chosen, comparison) for chosen in comparison.models}


@cached("Scoring…", entries=32)
def _report(key: tuple, chosen: ChosenModel, _comparison: Comparison) -> Report:
    return evaluate(_comparison.real, _comparison.generated(chosen), _comparison.training(chosen))


def caution(comparison: Comparison) -> str:
    """Empty if there are enough trips."""
    if (count := len(comparison.real)) >= FEWEST_TO_RANK:
        return ""
    purpose = "rank models" if len(comparison.models) > 1 else "judge a model"
    return f"Only {count:,} trips are compared, too few to {purpose}: the scores are mostly chance."


def show_scores(comparison: Comparison) -> None:
    reports, trips = reports_of(comparison), f"{comparison.kind.lower()} trips"
    if warning := caution(comparison):
        st.warning(warning)
    for chosen, (name, report) in zip(comparison.models, reports.items(), strict=True):
        found = findings(report.verdicts)
        lines = [
            f":{BADGES[verdict]}-badge[{verdict}] {escaped(text.replace('real trips', trips))}"
            for verdict, text in found
        ]
        st.markdown(f"**{escaped(name)}**, on {len(comparison.real):,} {trips}", help=LEGEND)
        st.markdown("  \n".join(lines) or "There are too few trips for verdicts.")
        if OFF in dict(found):
            st.markdown(escaped(f"{report.length_bias} {_improvement(chosen)}".strip()))
    show_advice(_advice_in(reports))
    with st.expander("All scores, beside simple references"):
        _show_table(score_table(reports))
    with st.expander("Scores by mode"):
        for name, report in reports.items():
            st.markdown(f"**{escaped(name)}**")
            _show_by_mode(report)


def _improvement(chosen: ChosenModel) -> str:
    card = chosen.model.card
    helps = {
        "more people": True,
        "a street network": not card.network,
        "a larger epsilon (which protects less)": card.protected,
        "the full ten minutes of training": card.minutes < FULL_MINUTES,
    }
    cures = ", or ".join(cure for cure, applies in helps.items() if applies)
    return f"A model comes closer with {cures}. Verdicts judge likeness: the Privacy page judges privacy."


def _advice_in(reports: dict[str, Report]) -> list[Advice]:
    """Except what the caption says in its own way: that trips are unpaired, or may have been trained on."""
    said_elsewhere = {"like", "train"}
    texts = [
        advice.text
        for report in reports.values()
        for advice in report.advice
        if not said_elsewhere & {option.name for option in advice.options}
    ]
    return [*map(Advice, dict.fromkeys(texts))]


def _show_table(table: pd.DataFrame) -> None:
    """With a row for each figure, so that it fits a narrow window."""
    said = meanings(table)
    figures = table.set_index("Trips").T.map("{:.3f}".format, na_action="ignore").fillna("")
    _show_plainly(figures.assign(**{"Lower is better": figures.index.map(said)}))
    references = {term: text for term, text in said.items() if term not in figures.index}
    st.caption("  \n".join(f"**{escaped(term)}**: {escaped(text)}" for term, text in references.items()))


def _show_by_mode(report: Report) -> None:
    """With their verdicts, where a mode has enough trips for those."""
    own = report.modes.query("row == 'generated'").droplevel("row")
    own = own.filter(FIGURES_BY_MODE).dropna(axis="columns", how="all")
    scores = own.map("{:.2f}".format, na_action="ignore").astype(object)
    scores.update(by_mode(report.verdicts).replace("-", None))
    _show_plainly(scores.fillna("").rename(columns=HEADINGS).T)


def _show_plainly(table: pd.DataFrame) -> None:
    cells = table.map(escaped).rename(index=escaped, columns=escaped).rename_axis(index=None, columns=None)
    st.table(cells, border="horizontal")
