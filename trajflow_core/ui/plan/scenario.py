"""The modes, hours, day and closed roads that both of the page's views take."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ...planning import Table
from ..choices import ChosenModel, cached
from ..controls import LABELS, in_app_words
from ..downloads import badge_of, marked_name, offer_download
from ..generate.options import ask_date
from ..markdown import escaped
from ..memory import ask, remembered
from ..uploads import ask_upload, on_disk

BADGED = ("simulated", "protected")  # notes that `describe_model` shows


class Scenario(NamedTuple):
    mode: tuple[str, ...]
    hours: str | None
    dates: tuple[date] | None
    roads: tuple[str, ...] = ()  # closed by name,
    edges: tuple[int, ...] = ()  # by a click,
    file: UploadedFile | None = None  # or in a file

    @contextmanager
    def options(self) -> Iterator[dict[str, Any]]:
        """For `volumes` and `travel_times`, with the dates left to the caller."""
        with on_disk(self.file) as (path,):
            clicked = [pd.DataFrame({"link": [2 * edge for edge in self.edges]})] * bool(self.edges)
            close = [*self.roads, *clicked, *([path] if path else [])]
            yield {"mode": self.mode, "hours": self.hours, "close": close or None}


def ask_scenario(chosen: ChosenModel, modes: list[str]) -> Scenario:
    mode = ask(st.multiselect, LABELS["mode"], [], "modes to plan", options=modes, placeholder="all")
    left, right = st.columns([3, 5], gap="xsmall")
    hours = ask(left.text_input, LABELS["hours"], "", placeholder="all day", help="Such as 7-9.")
    with right:
        scenario = Scenario(tuple(mode), hours.strip() or None, ask_date())
    if chosen.model.network is None:
        st.caption("To close roads, train a model with a network.")
        return scenario
    hint = "Whole roads, by name. A click on the map closes one stretch."
    roads = ask(st.multiselect, LABELS["close"], [], options=_road_names(chosen), help=hint)
    if edges := remembered().setdefault(_clicks(chosen), []):
        st.button(f"Reopen the {len(edges)} clicked", on_click=edges.clear)
    with st.expander("Closures from a file"):
        file = ask_upload("Closures", help="Lines, polygons, points or names, with optional modes and hours.")
    return scenario._replace(roads=tuple(roads), edges=tuple(edges), file=file)


def toggle_edge(chosen: ChosenModel, edge: int) -> None:
    edges = remembered()[_clicks(chosen)]
    edges[:] = sorted(set(edges) ^ {edge})


def show_advice_on(result: Table, chosen: ChosenModel) -> None:
    notes = result.metadata.notes
    shown_elsewhere = {chosen.model.card.not_for_sharing, *map(notes.get, BADGED)}
    for advice in result.advice:
        if advice.text not in shown_elsewhere:
            show = st.caption if advice.text == notes.get("closure") else st.warning
            show(escaped(in_app_words(advice)))


def offer_table(result: Table, chosen: ChosenModel, stem: str, ending: str) -> None:
    notes = result.metadata.notes
    offer_download(
        "Download", marked_name(stem, notes, ending), result.write, badge_of(chosen.model.card, notes)
    )


def _clicks(chosen: ChosenModel) -> str:
    return f"closed edges of {chosen.key}"


@cached()
def _road_names(chosen: ChosenModel) -> list[str]:
    assert chosen.model.network is not None
    return sorted(set(chosen.model.network.edges["name"].dropna()) - {""})
