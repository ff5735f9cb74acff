"""The list of models, the chosen one in detail, and adding one that was trained elsewhere."""

from pathlib import Path

import pandas as pd
import streamlit as st

from ...auditing import TOO_FEW
from ...errors import TrajFlowError
from ...model.card import Card
from ..choices import Choices, ChosenModel, choose, describe_model, model_named
from ..downloads import badge_of, offer_download
from ..managing import offer_changes
from ..markdown import escaped
from ..memory import ask, forget
from ..page import NeedsInput, link, messages, open_view
from ..pairs import judged
from ..uploads import ask_sources
from ..workspace import audits, models, regions, scores, suggested_name
from .progress import loss_chart

PREFIX = "new model "  # of the keys of what is entered


def list_models() -> None:
    """As a plain table, whose cells wrap, so that it fits a narrow window."""
    table = pd.DataFrame(map(_row, models.names())).fillna("")
    st.table(table.map(escaped), hide_index=True, border="horizontal")
    if table["Learned from"].str.startswith("about").any():
        st.caption(
            "A protected model's counts of trips and people have noise on purpose, to hide each person."
        )
    if scores.BASIS in table:
        st.caption("Lower scores are better. The Compare page explains each.")


def _row(name: str) -> dict[str, str]:
    try:
        card, audit, saved = models.card_of(name), audits.read(name), scores.read(name)
    except TrajFlowError:
        return {"Model": name, "Learned from": "Damaged"}
    learned = f"{'about ' * card.protected}{card.trips:,} {'simulated ' * card.simulated}trips"
    if card.region and name not in models.SHIPPED_NAMES:
        learned += f" in {next(iter(regions.with_box(card.region)), 'a region of its own')}"
    return {
        "Model": name,
        "Learned from": learned + f", by {card.recipe}" * (card.recipe != "default"),
        "Privacy": _privacy(card),
        "Audit": audit.verdict.replace(TOO_FEW, "cannot tell") if audit else "none",
        **{
            key: value if key == scores.BASIS else f"{value:.3f}"
            for key, value in saved.items()
            if pd.notna(value)
        },
    }


def _privacy(card: Card) -> str:
    if card.protected:
        return f"Protected: epsilon {card.epsilon:g}, delta {card.delta:g}"
    return "Not for sharing" if card.not_for_sharing else "Holds no one"


def show_chosen(choices: Choices) -> None:
    name = choices.names["model"]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(escaped(f"Chosen model: {name}"), anchor=False)
        offer_changes("model", name)  # before it is loaded, as it may be damaged
    chosen = choices.model
    card, (left, right) = chosen.model.card, st.columns([3, 2])
    with left, messages():
        describe_model(chosen)
        learned = card.detail or f"Learned from {card.people:,} people in {card.minutes:g} minutes."
        st.text(f"{learned} Modes: {', '.join(card.modes)}. Time zone: {card.timezone}.")
        if card.network:
            ways = ", ".join(f"{mode}: {profile}" for mode, profile in card.profiles.items())
            st.text(f"Network: {card.network}. Profiles on it: {ways}.")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _offer_archive(chosen)
            is_asked = st.button("Score it on the chosen data")
            link("Privacy", choices, "Audit it →")
        if is_asked:
            with st.spinner("Scoring…"):
                scores.measure(judged(chosen), choices.whole.name, choices.whole.trips)
            st.rerun()
    if len(card.losses) > 1:
        right.altair_chart(loss_chart(card.losses))


def _offer_archive(chosen: ChosenModel) -> None:
    card = chosen.model.card
    offer_download(
        escaped(f"Download {chosen.name}"),  # named, so that it does not pass for a run's new model
        f"{chosen.name}{' - not for sharing' * bool(card.not_for_sharing)}.zip",
        lambda path: path.write_bytes(models.archive(chosen.name)),
        badge_of(card),
        primary=False,
    )


def add_model() -> None:
    labels = "Upload a model's zip archive", "Or name its folder on this computer"
    if not (sources := ask_sources(*labels, f"{PREFIX}source", type="zip")):
        raise NeedsInput("Add a model that was downloaded from this page, or written by trajflow train.")
    row, source = st.container(horizontal=True, vertical_alignment="bottom"), sources[0]
    suggested = suggested_name(Path(source.name).stem, models.taken())
    name = ask(row.text_input, "Name", suggested, f"{PREFIX}name", width=300).strip()
    if row.button("Add this model", type="primary"):
        if isinstance(source, Path):
            models.add_folder(name, source)
        else:
            models.add_archive(name, source)
        if training := judged(added := model_named(name)).training:
            models.record_spending(training.name, added.model.card)
        forget(PREFIX)
        choose(model=name)
        open_view("Models")
        st.rerun()
