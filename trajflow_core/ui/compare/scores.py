"""Scores of several models on the same real trips, and the report."""

from typing import Any

import streamlit as st

from ...data.trips import Trips
from ...evaluation import Report, evaluate
from ...evaluation.html.comparison import EPSILON, MIN_PEOPLE, comparison_html
from ...evaluation.score_table import FIGURES, meanings, score_table
from ...evaluation.verdicts import CLOSE, LEGEND, OFF, WITHIN_NOISE, by_mode, findings
from ...files import read_dataset
from ...privacy.accountant import MAX_EPSILON, MIN_EPSILON
from ..choices import Choices, ChosenData, ChosenModel, cached, model_named
from ..controls import LABELS
from ..markdown import NOT_FOR_SHARING, escaped
from ..pairs import answers_to, describe_pairs, real_trips
from ..workspace import models

PICTURED_TRIPS = 10_000  # of a protected model's population, in the shareable report
BADGES = {WITHIN_NOISE: "green", CLOSE: "orange", OFF: "red"}


def show_scores(choices: Choices) -> None:
    others = [name for name in models.names() if name != choices.model.name]
    names = st.multiselect("Also score", others, placeholder="Other models, on trips that none has seen")
    compared = [choices.model, *map(model_named, names)]
    real, train = real_trips(choices, compared)
    reports = {chosen.name: _report(real, chosen, train) for chosen in compared}
    _show_verdicts(reports[choices.model.name])
    table = score_table(reports)
    columns = {
        name: st.column_config.NumberColumn(help=text, format="%.3f") for name, text in FIGURES.items()
    }
    st.dataframe(table, hide_index=True, column_config=columns, placeholder="")
    describe_pairs(real, train, compared)
    with st.sidebar:
        _offer_report(real, compared, reports)
    lines = [f"- **{escaped(term)}**: {escaped(text)}" for term, text in meanings(table).items()]
    st.markdown("\n".join(["Lower is better throughout.", *lines]))


def _show_verdicts(report: Report) -> None:
    lines = [
        f":{BADGES[verdict]}-badge[{verdict}] {escaped(text)}" for verdict, text in findings(report.verdicts)
    ]
    st.markdown("  \n".join(lines) or "There are too few trips for verdicts.", help=LEGEND)
    if len(modes := by_mode(report.verdicts)):
        st.expander("Verdicts by mode").dataframe(modes)


@cached("Scoring…", entries=32)
def _report(real: ChosenData, chosen: ChosenModel, _train: Trips | None) -> Report:
    """The training trips follow from `real`, so they need no place in the cache's key."""
    return evaluate(real.trips, answers_to(real, chosen), _train)


def _offer_report(real: ChosenData, compared: list[ChosenModel], reports: dict[str, Report]) -> None:
    st.subheader("Report")
    real_too = st.checkbox("Include the real trips")
    hint = "Of the noise in the report's maps and histograms. Lower is safer, and gives less detail."
    epsilon = st.number_input(
        LABELS["epsilon"], MIN_EPSILON, float(MAX_EPSILON), EPSILON, 1.0, "%g", help=hint, disabled=real_too
    )
    hint = "The report shows a place only if its noisy count of people is as high."
    least = st.number_input(LABELS["min_people"], 1, 1000, MIN_PEOPLE, help=hint, disabled=real_too)
    st.caption(NOT_FOR_SHARING if real_too else "Its pictures protect each person. Its scores are exact.")
    options = {"epsilon": epsilon, "min_people": least, "real_trips": real_too}
    st.download_button(
        "Download the report",
        lambda: _page(real, tuple(compared), options, reports),
        f"report{'_not_for_sharing' * real_too}.html",
        on_click="ignore",
        type="primary",
    )


@cached()
def _page(
    real: ChosenData, compared: tuple[ChosenModel, ...], options: dict[str, Any], _reports: dict[str, Report]
) -> str:
    """Cached, so that a second download does not draw new noise, which would spend the budget again."""
    generated = answers_to(real, compared[0])
    model = compared[0].model
    population = read_dataset(model.generate(PICTURED_TRIPS)) if model.card.protected else None
    return comparison_html(
        read_dataset(real.trips), read_dataset(generated), _reports, population=population, **options
    )
