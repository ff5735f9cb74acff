"""Privacy: the audit's verdicts, and the riskiest generated trips beside the real ones nearest to them."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from ..auditing import FAIL, PASS, TOO_FEW, Audit, audit
from ..auditing.copies import ClosestPairs
from ..auditing.html import privacy_html
from ..evaluation.html.pictures import COLOURS
from .choices import Choices, ChosenData, ChosenModel, cached
from .controls import LABELS, in_app_words
from .layers import trips_layer
from .map import draw_map
from .page import NeedsInput, escaped
from .workspace import datasets, splits

BADGES = {PASS: "green", FAIL: "red", TOO_FEW: "gray"}


def show_audit(choices: Choices) -> None:
    chosen, whole = choices.model, choices.whole
    stored = chosen.model.card.audit  # of formats 1 and 2
    if (train := _training_data(whole, chosen)) is None:
        if stored:
            _show_findings(Audit.from_figures(stored))
        raise NeedsInput(
            "This is the quick audit that training ran. " * bool(stored)
            + "To audit this model, choose the data that it learned from."
            + " That needs its private record, which stays where it was trained." * (not chosen.model.record)
        )
    row = st.container(horizontal=True, vertical_alignment="bottom")
    name = row.selectbox(
        LABELS["holdout"],
        [name for name in datasets.names() if name != whole.name],
        None,
        placeholder="Not needed",
        help="With other people's trips, the model itself is attacked. Without, the audit splits this data "
        "by person, and attacks models that it trains in the same way.",
        width=300,
    )
    minutes = row.number_input(LABELS["minutes"], 0.1, 600.0, 5.0, 1.0, "%g", width=150)
    key = f"audit of {train.key}"
    if row.button("Audit this model", type="primary"):
        holdout = Choices(choices.names | {"data": name}).whole if name else None
        st.session_state[key] = holdout, minutes
    if key not in st.session_state:
        raise NeedsInput(
            "The audit attacks the model, to see what it gives away about the people in the data."
        )
    result = _audit(chosen, train, *st.session_state[key])
    _show_findings(result)
    st.download_button(
        "Download the report",
        privacy_html(result),
        f"{chosen.name} audit.html",
        "text/html",
        help="One page for a data-protection officer. It has no trip or place, but exact figures.",
        on_click="ignore",
    )
    if result.riskiest:
        _show_riskiest(result.riskiest, f"{key} {id(result)}")


@cached("Finding the trips that the model learned from…")
def _training_data(whole: ChosenData, chosen: ChosenModel) -> ChosenData | None:
    if (split := splits.training_split(whole.trips, chosen.model)) is None:
        return None
    given = whole.trips.table["trip_id"].isin(pd.concat([part.table["trip_id"] for part in split]))
    return ChosenData(
        whole.name, f"{whole.key} for {chosen.key}", whole.trips.take(given.to_numpy()), whole.summary
    )


@cached("Auditing…")
def _audit(chosen: ChosenModel, train: ChosenData, holdout: ChosenData | None, minutes: float) -> Audit:
    """Kept in memory, so that it outlasts a change of page, and is never in the model's folder."""
    result = audit(chosen.model, train.trips, holdout and holdout.trips, minutes=minutes)
    return replace(result, name=chosen.name)


def _show_findings(result: Audit) -> None:
    st.subheader(result.headline, anchor=False)
    findings = result.findings_table()
    findings["verdict"] = ":" + findings["verdict"].map(BADGES) + "-badge[" + findings["verdict"] + "]"
    st.table(findings, border="horizontal")
    if result.advice:
        st.markdown(escaped(" ".join(map(in_app_words, result.advice))))
    st.caption(escaped(" ".join([result.method, *map(in_app_words, result.notes)])))
    if result.attacks:
        with st.expander("Each attack on membership"):
            st.table(result.attacks_table(), border="horizontal")


def _show_riskiest(pairs: ClosestPairs, scene: str) -> None:
    st.subheader("The riskiest generated trips", anchor=False)
    st.markdown(":red-badge[Not for sharing] This map shows real trips. The report does not.")
    rank = st.segmented_control(
        "Riskiest first",
        range(len(pairs.generated)),
        default=0,
        format_func=lambda at: str(at + 1),
        required=True,
    )
    st.caption(
        f"This trip runs {pairs.metres[rank]:,.0f} m from the real one on average, and "
        f"{pairs.others_metres[rank]:,.0f} m from the nearest trip of anyone else. Among so many trips a few "
        "come close by chance; the first check above says whether too many do."
    )
    sets = {"Generated": pairs.generated, "Real": pairs.real}
    generated, real = (trips_layer(trips.take([rank]), name, COLOURS[name]) for name, trips in sets.items())
    draw_map(
        "riskiest",
        {"Generated": [generated], "Nearest real trip": [real]},
        f"{scene} {rank}",
        reserved_pixels=330,
    )
