"""Scores of several models on the same real trips, and the report."""

import streamlit as st

from ...auditing import Audit
from ...auditing.html import privacy_section
from ...data.trips import Trips
from ...evaluation import Report, evaluate
from ...evaluation.html.comparison import MIN_PEOPLE, comparison_html
from ...evaluation.score_table import FIGURES, meanings, score_table
from ...files import read_dataset
from ..choices import Choices, ChosenData, ChosenModel, cached, model_named
from ..controls import LABELS
from ..page import escaped
from ..pairs import answers_to, describe_pairs, real_trips
from ..workspace import models


def show_scores(choices: Choices) -> None:
    others = [name for name in models.names() if name != choices.model.name]
    names = st.multiselect("Also score", others, placeholder="Other models, on trips that none has seen")
    compared = [choices.model, *map(model_named, names)]
    real, train = real_trips(choices, compared)
    reports = {chosen.name: _report(real, chosen, train) for chosen in compared}
    table = score_table(reports)
    columns = {
        name: st.column_config.NumberColumn(help=text, format="%.3f") for name, text in FIGURES.items()
    }
    st.dataframe(table, hide_index=True, column_config=columns, placeholder="")
    describe_pairs(real, train)
    with st.sidebar:
        _offer_report(real, compared[0], reports)
    lines = [f"- **{escaped(term)}**: {escaped(text)}" for term, text in meanings(table).items()]
    st.markdown("\n".join(["Lower is better throughout.", *lines]))


@cached("Scoring…", entries=32)
def _report(real: ChosenData, chosen: ChosenModel, _train: Trips | None) -> Report:
    """The training trips follow from `real`, so they need no place in the cache's key."""
    return evaluate(real.trips, answers_to(real, chosen), _train)


def _offer_report(real: ChosenData, chosen: ChosenModel, reports: dict[str, Report]) -> None:
    st.subheader("Report")
    hint = "The report's maps show a place only if so many real people use it."
    least = st.number_input(
        LABELS["min_people"], 1, 1000, max(MIN_PEOPLE, chosen.model.min_people), help=hint
    )
    real_too = st.checkbox("Include the real trips")
    private = real_too or least == 1
    st.caption(
        ":red-badge[Not for sharing]" if private else "It holds no trip, and no place that few people use."
    )
    generated, audit = answers_to(real, chosen), chosen.model.card.audit
    sections = [privacy_section(Audit.from_figures(audit))] if audit else []
    st.download_button(
        "Download the report",
        lambda: comparison_html(
            read_dataset(real.trips), read_dataset(generated), reports, least, real_too, sections
        ),
        f"report{'_not_for_sharing' * private}.html",
        on_click="ignore",
        type="primary",
    )
