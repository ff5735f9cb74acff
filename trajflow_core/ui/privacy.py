"""Privacy: the audit's verdicts, and the riskiest generated trips beside the real ones nearest to them."""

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

SET_ASIDE = "The people whom training set aside"
BADGES = {PASS: "green", FAIL: "red", TOO_FEW: "gray"}


def show_audit(choices: Choices) -> None:
    chosen, whole = choices.model, choices.whole
    stored = chosen.model.card.audit
    if (train := _training_data(whole, chosen)) is None:
        if stored:
            _show_findings(Audit.from_figures(stored))
        raise NeedsInput(
            "This is the quick audit that training ran. " * bool(stored)
            + "For a full audit, and the riskiest trips, choose the data that this model learned from."
        )
    others = [SET_ASIDE] * bool(stored) + [name for name in datasets.names() if name != whole.name]
    name = st.selectbox(
        LABELS["holdout"],
        others,
        0 if stored else None,
        help="Can an attacker tell these people from those whom the model learned from?",
        width=400,
    )
    if name is None:
        raise NeedsInput(
            "Training had too few people to set any aside, or used a research recipe. Add other people's "
            "trips on the Data page, and choose them here."
        )
    holdout = None if name == SET_ASIDE else Choices(choices.names | {"data": name}).whole
    result = _audit(chosen, train, holdout)
    _show_findings(result)
    if result.riskiest:
        _show_riskiest(result.riskiest, f"{chosen.key} {name}")


@cached("Finding the trips that the model learned from…")
def _training_data(whole: ChosenData, chosen: ChosenModel) -> ChosenData | None:
    if (split := splits.training_split(whole.trips, chosen.model)) is None:
        return None
    given = whole.trips.table["trip_id"].isin(pd.concat([part.table["trip_id"] for part in split]))
    return ChosenData(
        whole.name, f"{whole.key} for {chosen.key}", whole.trips.take(given.to_numpy()), whole.summary
    )


@cached("Attacking the model…")
def _audit(chosen: ChosenModel, train: ChosenData, holdout: ChosenData | None) -> Audit:
    return audit(chosen.model, train.trips, holdout and holdout.trips)


def _show_findings(result: Audit) -> None:
    st.subheader(result.headline, anchor=False)
    findings = result.findings_table()
    findings["verdict"] = ":" + findings["verdict"].map(BADGES) + "-badge[" + findings["verdict"] + "]"
    st.table(findings, border="horizontal")
    for advice in result.advice:
        st.markdown(f"**What to change.** {escaped(in_app_words(advice))}")
    st.caption(escaped(" ".join([result.method, *result.notes])))
    with st.expander("Each attack on membership"):
        st.table(result.attacks_table(), border="horizontal")
    st.download_button(
        "Download the report",
        privacy_html(result),
        "privacy.html",
        "text/html",
        help="Figures and verdicts only: it holds no trip and no place.",
        on_click="ignore",
    )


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
