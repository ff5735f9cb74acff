"""The list of models, the chosen one in detail, and adding one that was trained elsewhere."""

from typing import Any

import pandas as pd
import streamlit as st

from ...auditing import Audit
from ...errors import TrajFlowError
from ...evaluation.score_table import FIGURES
from ...model.card import Card
from ...model.storage import read_index
from ..choices import Choices, choose, describe_model
from ..page import NeedsInput, escaped, messages
from ..workspace import models, regions, runs, scores, suggested_name, typed_path
from .training import loss_chart


def list_models() -> None:
    columns = {
        name: st.column_config.NumberColumn(help=FIGURES[name], format="%.3f") for name in scores.SAVED_SCORES
    }
    table = pd.DataFrame(map(_row, models.names()))
    st.dataframe(table, hide_index=True, column_config=columns, placeholder="")


def _row(name: str) -> dict[str, Any]:
    try:
        card = read_index(folder := models.folder_of(name)).card
    except TrajFlowError:
        return {"Model": name, "Learned from": "Damaged"}
    return {
        "Model": name,
        "Learned from": f"{card.trips:,} {'simulated ' * card.simulated}trips",
        "Region": next(iter(regions.with_box(card.region)), card.region),
        "Recipe": card.recipe,
        "Privacy": _privacy(card),
        "Audit": card.audit["verdict"] if card.audit else "none",
        **scores.read(folder),
    }


def _privacy(card: Card) -> str:
    return "Not for sharing" if card.min_people == 1 else f"{card.min_people}+ people"


def show_chosen(choices: Choices) -> None:
    chosen = choices.model
    ready = [run.name for run in runs.every() if run.state == "finished"]
    if ready and chosen.name not in ready:  # its details and download would pass for the new model's
        raise NeedsInput("Press “Use this model” above to see its details and download it.")
    card, (left, right) = chosen.model.card, st.columns(2)
    with left, messages():
        st.markdown(f"**{escaped(chosen.name)}**")
        describe_model(chosen)
        st.text(
            f"Learned from {card.people:,} people in {card.minutes:g} minutes. "
            f"Modes: {', '.join(card.modes)}. Time zone: {card.timezone}."
        )
        _show_audit(card)
        row = st.container(horizontal=True)
        file = f"{chosen.name}{' - not for sharing' * (card.min_people == 1)}.zip"
        row.download_button(
            "Download the model", lambda: models.archive(chosen.name), file, on_click="ignore"
        )
        if row.button("Score it on the chosen data"):
            with st.spinner("Scoring…"):
                scores.measure(models.folder_of(chosen.name), choices.whole.trips, choices.whole.name)
            st.rerun()
    if card.losses:
        right.altair_chart(loss_chart(card.losses))


def _show_audit(card: Card) -> None:
    if card.audit:
        audit = Audit.from_figures(card.audit)
        st.text(
            f"Privacy audit: {audit.headline} Best attack: AUC {audit.membership_auc:.2f}; 0.5 is a guess."
        )
    else:
        st.text("Training did not audit this model. Audit it on the Privacy page before you share it.")


def add_model() -> None:
    left, right = st.columns(2)
    upload = left.file_uploader("Upload a model's zip archive", type="zip")
    typed = right.text_input("Or name its folder on this computer").strip()
    if not upload and not typed:
        raise NeedsInput("Add a model that was downloaded from this page, or written by trajflow train.")
    source = typed_path(upload.name if upload else typed)
    row = st.container(horizontal=True, vertical_alignment="bottom")
    name = row.text_input("Name", suggested_name(source.stem, models.taken()), width=300).strip()
    if row.button("Add this model", type="primary"):
        if upload:
            models.add_archive(name, upload)
        else:
            models.add_folder(name, source)
        choose(model=name, view="Models")
        st.rerun()
