"""The list of models, the chosen one in detail, and adding one that was trained elsewhere."""

from typing import Any

import pandas as pd
import streamlit as st

from ...errors import TrajFlowError
from ...evaluation.score_table import FIGURES
from ...model.card import Card
from ...model.storage import read_index
from ..choices import Choices, choose, describe_model
from ..markdown import escaped
from ..page import NeedsInput, messages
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
        "Learned from": f"{'about ' * card.protected}{card.trips:,} {'simulated ' * card.simulated}trips",
        "Region": next(iter(regions.with_box(card.region)), card.region),
        "Recipe": card.recipe,
        "Privacy": _privacy(card),
        **scores.read(folder),
    }


def _privacy(card: Card) -> str:
    if card.protected:
        return f"Protected: epsilon {card.epsilon:g}, delta {card.delta:g}"
    return "Not for sharing" if card.not_for_sharing else "Holds no one"


def show_chosen(choices: Choices) -> None:
    chosen = choices.model
    ready = [run.name for run in runs.every() if run.state == "finished"]
    if ready and chosen.name not in ready:  # its details and download would pass for the new model's
        raise NeedsInput("Press “Use this model” above to see its details and download it.")
    card, (left, right) = chosen.model.card, st.columns(2)
    with left, messages():
        st.markdown(f"**{escaped(chosen.name)}**")
        describe_model(chosen)
        learned = card.detail or f"Learned from {card.people:,} people in {card.minutes:g} minutes."
        st.text(f"{learned} Modes: {', '.join(card.modes)}. Time zone: {card.timezone}.")
        if card.network:
            st.text(f"Network: {card.network}.")
        row = st.container(horizontal=True)
        file = f"{chosen.name}{' - not for sharing' * bool(card.not_for_sharing)}.zip"
        row.download_button(
            "Download the model", lambda: models.archive(chosen.name), file, on_click="ignore"
        )
        if row.button("Score it on the chosen data"):
            with st.spinner("Scoring…"):
                scores.measure(models.folder_of(chosen.name), choices.whole.trips, choices.whole.name)
            st.rerun()
    if card.losses:
        right.altair_chart(loss_chart(card.losses))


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
